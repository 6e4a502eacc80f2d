// Two players and a spectator play a whole encrypted match through the wrapper.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using Dinger;
using static Program;

sealed class OnlineChecks
{
    const int Turns = 12;
    const string AnnsName = "Änn 🦊";

    readonly string server, key;
    readonly Client ann, bo, fan;

    public OnlineChecks(string server, string key, string websocketUrl)
    {
        this.server = server;
        this.key = key;
        ann = Open(AnnsName, key);
        bo = new Client(new ClientOptions { Server = server, Pins = key, Name = "Bo", Transport = Transport.Websocket, WebsocketUrl = websocketUrl });
        fan = Open(null, key);
    }

    public void Run()
    {
        Gather();
        Expect(ann.Transport == Transport.Udp && bo.Transport == Transport.Websocket, "the transports that were asked for");
        PlayDerby();
        QuietFramesAllocateNothing();
        Part();
        PlayOnePass();
        PlayRankedInAPool();
    }

    Client Open(string name, string pins) => new Client(new ClientOptions { Server = server, Pins = pins, Name = name });

    static void Sent(ErrorCode code) => Expect(code == ErrorCode.Ok, $"Ok, not {code}");

    static ClientEvent Await(Client client, ClientEventType type)
    {
        for (var clock = Stopwatch.StartNew(); clock.Elapsed.TotalSeconds < 30; client.Wait(20))
        {
            while (client.Poll(out ClientEvent e))
            {
                if (e.Type == type) return e;
                if (e.Type == ClientEventType.Closed || e.Type == ClientEventType.Refused) Expect(false, $"{type}, not {e.Error.Message}");
            }
        }
        throw new TimeoutException($"no {type}");
    }

    void ChangeDataAndRelay()
    {
        Expect(ann.BallSeconds == 0, "no time of flight in a lobby");
        Sent(bo.SetData("fox"));
        Sent(ann.SetRoomData("night"));
        while (bo.Seat.RoomData != "night" || bo.Match.Team[1].Data != "fox") Await(bo, ClientEventType.Roster);
        Sent(ann.Relay("pitch 🦊", bo.Seat.Player));
        Relay relay = Await(bo, ClientEventType.Relay).Relay;
        Expect(relay.Player == ann.Seat.Player && relay.To == bo.Seat.Player && relay.Data == "pitch 🦊", "the relay");
    }

    void Gather()
    {
        Expect(ann.Start() == ErrorCode.NotJoined && ann.Problem != "", "a reason for a refusal");
        Sent(ann.CreateRoom(new RoomOptions { Park = "moon", IsPublic = true, Outs = Turns, TurnsMax = Turns, ShowMs = 0 }));
        ClientEvent joined = Await(ann, ClientEventType.Joined);
        ExpectThrows<InvalidOperationException>(() => joined.Result.ToString(), "Joined");
        Expect(ann.ServerKey == key && ann.Setup.Place.Park.Name == "moon", "the key and park that were asked for");

        Sent(fan.ListRooms());
        Expect(Await(fan, ClientEventType.Rooms).Rooms[0].WatchCode == ann.Seat.WatchCode, "the room is listed");
        Sent(fan.FindBoard(new BoardQuery { Board = "nobody's", Period = Period.Day, Date = "2024-02-29" }));
        Board board = Await(fan, ClientEventType.Board).Board;
        Expect(board.TeamCount == 0 && board.UntilMs == 1709251200000, "an empty day ends at midnight");
        Sent(bo.Join(ann.Seat.Code));
        Await(bo, ClientEventType.Joined);
        Sent(fan.Join(ann.Seat.WatchCode));
        Await(fan, ClientEventType.Joined);
        Expect(fan.Seat.Role == Role.Spectator && fan.Match.Team[0].Name == AnnsName && fan.Match.Team[1].Name == "Bo", "the roster");

        ChangeDataAndRelay();
        Sent(bo.Emote("👏"));
        Expect(Await(ann, ClientEventType.Emote).Emote.Data == "👏", "Bo claps");
        Sent(bo.Ready());
        while (ann.Match.Team.Count < 2 || !ann.Match.Team[1].Ready) Await(ann, ClientEventType.Roster);
        Sent(ann.Start());
        Expect(Await(ann, ClientEventType.Started).Unranked == Unranked.Rules, "changed rules unrank it");
        Await(bo, ClientEventType.Started);
    }

    void PlayDerby()
    {
        var local = new Simulator(ann.Setup);
        var flight = new Flight();
        var scores = new List<int>();
        for (int turn = 0; turn < Turns; turn++)
        {
            Client batter = ann.MyTurn ? ann : bo, other = batter == ann ? bo : ann;
            var swing = new Swing { Zone = (Zone)(turn % 3), Aim = turn / 6.0 - 1 };
            Expect(batter.TryGetTurn(out Next next), "a turn is due");
            Play expected = local.Play(swing, next.Seed);
            Sent(batter.Swing(swing, "crack"));
            Await(batter, ClientEventType.Predicted);
            Expect(batter.Picture == Picture.Predicted && batter.TryGetBall(out Vec3 _), "the ball flies before the answer");
            Expect(Await(batter, ClientEventType.Result).Confirmed, "the prediction holds");
            Await(other, ClientEventType.Result);

            Result seen = Await(fan, ClientEventType.Result).Result;
            Expect(seen.Play.PathHash == expected.PathHash && seen.Data == "crack", "the server flew the same ball");
            Expect(fan.TryGetFlight(flight) && flight.PositionAt(1).Z == local.Flight.PositionAt(1).Z, "and so did the spectator");
            scores.Add(fan.Play.Score);
            if (turn == Turns / 2) fan.DropLink();
        }
        Ended ended = Await(fan, ClientEventType.Ended).Ended;
        Expect(ended.TeamScore == scores.Sum() && ended.TeamScore > 0 && ended.MatchId == fan.Match.Id, "the scores add up");
        Expect(fan.Stats.Desyncs == 0 && fan.Stats.Reconnects == 1, "one reconnection and no desync");
    }

    void QuietFramesAllocateNothing()
    {
        Action frames = () =>
        {
            for (int i = 0; i < 1000; i++)
            {
                while (fan.Poll(out ClientEvent _)) { }
                fan.TryGetBall(out Vec3 ball);
                fan.TryGetTurn(out Next turn);
                Expect(!fan.MyTurn && fan.Match.Team[0].Id > 0 && fan.Play.Flew && fan.BallSeconds >= 0, "an ended match");
            }
        };
        frames();
        Expect(BytesAllocatedBy(frames) == 0, "no allocation in 1,000 frames");
    }

    void Part()
    {
        string token = bo.Seat.Token;
        bo.Dispose();
        ExpectThrows<ObjectDisposedException>(() => bo.Poll(out ClientEvent _), "");
        using (Client back = Open("Bo", key))
        {
            Sent(back.Resume(token));
            Await(back, ClientEventType.Joined);
            Sent(ann.Lock());
            Sent(ann.Kick(back.Seat.Player));
            while (!ann.Match.Locked) Await(ann, ClientEventType.Roster);
            Expect(Await(back, ClientEventType.Closed).Error.Code == ErrorCode.Kicked, "the reason for the kick");
        }
        Sent(ann.Leave());
        Expect(Await(ann, ClientEventType.Closed).Error.Code == ErrorCode.Left && ann.State == ClientState.Idle, "Ann has left");
    }

    void PlayRankedInAPool()
    {
        using (Client first = Open("Cy", key), second = Open("Cy", key))
        {
            var pool = new RoomQuery { Tag = "eu", Seats = 2, Open = true };
            Sent(first.FindSeat(pool));
            Await(first, ClientEventType.Joined);
            Sent(second.FindRooms(pool));
            RoomList page = Await(second, ClientEventType.Rooms).Rooms;
            Expect(page.Count == 1 && page[0].Tag == "eu" && !page.More, "only the pool's room");
            Sent(second.FindSeat(pool));
            Await(second, ClientEventType.Joined);
            Expect(second.Match.Team[0].ShownName == "Cy" && second.Match.Team[1].ShownName == "Cy (2)", "namesakes");
            Sent(second.Ready());
            while (!first.TryGetCountdown(out Countdown _)) Await(first, ClientEventType.Roster);
            Expect(first.SetTicket(new string('x', 5000)) == ErrorCode.BadMessage && !first.PlayerIsIdle, "an overlong ticket");

            Sent(first.Start());
            Expect(Await(first, ClientEventType.Started).Unranked == Unranked.None, "a ranked match");
            Sent(first.Swing(new Swing()));
            Expect(Await(first, ClientEventType.Predicted).Estimated && first.Play.Detail.Hit.ExitMph == 108, "average luck");
            ClientEvent e = Await(first, ClientEventType.Result);
            Expect(e.Confirmed && e.Estimated && !e.WrongSeed, "the loop plays one crack");
            Expect(first.Play.PathHash == e.Result.Play.PathHash && first.Play.Score == e.Result.Play.Score, "and shows the truth");
        }
    }

    void PlayOnePass()
    {
        Sent(ann.QuickJoin(Game.Passing));
        Await(ann, ClientEventType.Joined);
        Sent(ann.Start(new RoomOptions { ShowMs = 0 }));
        Await(ann, ClientEventType.Started);
        Sent(ann.Throw(new Swipe { DyPx = -300, DurationMs = 180 }));
        Expect(Math.Abs(Await(ann, ClientEventType.Result).Result.Play.Detail.Pass.DistanceM - 35.44) < 0.01, "it lands 35.44 m out");
    }
}
