// Put this on a sphere, run dingerd and press Play. The sphere then flies along each hit.
using Dinger;
using UnityEngine;

public sealed class PlayAHit : MonoBehaviour
{
    public string server = "127.0.0.1:7420";
    [Tooltip("The key that dingerd prints. Needed unless it runs on this machine.")]
    public string serverKey = "";
    [Tooltip("A room to join or watch. Leave it empty to make one and start at once.")]
    public string code = "";
    [Tooltip("Turn this off, and call Swing from your own input code.")]
    public bool swingAutomatically = true;

    Client client;

    public void Swing(Zone zone, float aim)
    {
        if (client.MyTurn) Report(client.Swing(new Swing { Zone = zone, Aim = aim }));
    }

    void OnEnable()
    {
        // Otherwise Unity stops calling Update when the window loses focus, and the link drops.
        Application.runInBackground = true;
        client = new Client(new ClientOptions { Server = server, Pins = serverKey, Name = "Unity" });
        Report(code == "" ? client.CreateRoom() : client.Join(code));
    }

    void OnDisable() => client?.Dispose();

    void Update()
    {
        while (client.Poll(out ClientEvent e)) Handle(e);
        if (swingAutomatically) Swing(Zone.Perfect, Random.Range(-1f, 1f));
        if (client.TryGetBall(out Vec3 ball))
        {
            transform.position = new Vector3((float)ball.X, (float)ball.Y, (float)ball.Z);
        }
    }

    void Handle(ClientEvent e)
    {
        switch (e.Type)
        {
            case ClientEventType.Joined:
                Debug.Log($"Watch at {client.Seat.WatchUrl}");
                if (code == "" && client.Match.Phase == Phase.Lobby) Report(client.Start());
                break;
            case ClientEventType.Result:
                Debug.Log($"{client.Play.Outcome}, {client.Play.Detail.Hit.DistanceFt:F0} ft");
                break;
            case ClientEventType.Ended:
                Debug.Log($"Final score: {e.Ended.TeamScore}");
                break;
            case ClientEventType.Refused:
            case ClientEventType.Closed:
                Debug.LogError(e.Error.Message);
                break;
        }
    }

    void Report(ErrorCode result)
    {
        if (result != ErrorCode.Ok) Debug.LogError(client.Problem);
    }
}
