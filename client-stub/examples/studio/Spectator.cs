// Watches a match, and flies each ball again. Usage: mono Spectator.exe WATCH_CODE [HOST:PORT]
using System;
using Dinger;

static class Spectator
{
    static int Main(string[] args)
    {
        var options = new ClientOptions { Server = args.Length > 1 ? args[1] : null, Relays = true, ReportsLanding = true };
        using (var client = new Client(options))
        {
            client.Join(args[0]);
            for (; ; client.Wait(16))
            {
                while (client.Poll(out ClientEvent e))
                {
                    switch (e.Type)
                    {
                        case ClientEventType.Joined:
                            Console.WriteLine($"Watching at {client.Setup.Place.Park.Name}");
                            break;
                        case ClientEventType.Relay:
                            Console.WriteLine($"Player {e.Relay.Player} takes aim");
                            break;
                        case ClientEventType.Result:
                            Console.WriteLine($"Turn {e.Result.Turn}: {client.Picture.ToString().ToLowerInvariant()}");
                            break;
                        case ClientEventType.Landed:
                            Console.WriteLine($"It lands for {e.Result.Play.Score}");
                            break;
                        case ClientEventType.Final:
                            Console.WriteLine($"Final score {e.Ended.TeamScore}, desyncs {client.Stats.Desyncs}");
                            return 0;
                        case ClientEventType.Closed:
                            Console.Error.WriteLine(e.Error.Message);
                            return 1;
                    }
                }
            }
        }
    }
}
