// The simulator through C#, against the games' stated figures.
using System;
using Dinger;
using static Program;

static class OfflineChecks
{
    public static void Run()
    {
        var derby = new Simulator(Setup.Builtin(Game.Derby, "classic"));
        Expect(Simulator.FloatModeOk, "Mono leaves the float mode usable");
        RingsTheBell(derby);
        RefusesBadValues(derby);
        SpinsOffTheBat(derby);
        Expect(derby.PlayAverage(new Swing()).Detail.Hit.ExitMph == 108, "average luck");
        AllocatesNothing(derby);
        PreviewsTheThrow();
        StatesItsOwnModel(derby);
        ReadsAStudiosFiles();
        MeasuresThePaddle();
    }

    static void ReadsAStudiosFiles()
    {
        Setup plain = Setup.FromPlace(@"{""name"": ""yard"", ""wall"": [
            {""spray_deg"": -45, ""distance_ft"": 345, ""height_ft"": 8},
            {""spray_deg"": 45, ""distance_ft"": 330, ""height_ft"": 8, ""straight"": true}]}");
        Setup thin = plain.WithRules(@"{""physics"": {""drag_per_m"": 0.001}}");
        Expect(thin.Place.Park.Name == "yard" && thin.Place.Park.Wall(0).DistanceFt == 345, "the file's park");
        Func<Setup, double> carry = setup => new Simulator(setup).PlayAverage(new Swing()).Detail.Hit.DistanceFt;
        Expect(carry(thin) > carry(plain) + 50, "a longer carry in thinner air");
        ExpectThrows<DingerException>(() => plain.WithRules(@"{""physics"": {""drag"": 1}}"), "drag");
        ExpectThrows<DingerException>(() => plain.WithRules(@"{""game"": ""passing""}"), "passing");
        ExpectThrows<DingerException>(() => Setup.FromPlace("{"), "line 1");
        ExpectThrows<DingerException>(() => Setup.FromPlace(null), "");
    }

    static void MeasuresThePaddle()
    {
        var bat = new BatTracker();
        foreach (double move in new[] { -1, 0.5, 1 }) bat.Track(move);
        Expect(bat.Speed == 0.75 && BatTracker.Deflect(90, bat.Speed) == 247.5, "the paddle's speed and turn");
    }

    static void RingsTheBell(Simulator derby)
    {
        Park park = derby.Setup.Place.Park;
        Expect(park.Name == "classic" && park.Wall(2).DistanceFt == 400 && park.Target(0).Points == 500, "the classic park");
        Expect(derby.Setup.Rules.Game.Derby.Ranges(Zone.Nice).ExitMphMax == 106, "the default zones");

        Play play = derby.Play(new Swing { Zone = Zone.None, ExitMph = 102, LaunchDeg = 28, SprayDeg = -38 });
        Hit hit = play.Detail.Hit;
        Expect(hit.HomeRun && hit.Target == "bell" && Math.Abs(hit.DistanceFt - 382.9) < 1, "a home run through the bell");
        Expect(derby.Flight.Mark(0).Kind == MarkKind.Cleared, "the first mark is the wall being cleared");

        var decoded = new Flight();
        Expect(decoded.Load(play.Path) && decoded.Seconds == derby.Flight.Seconds, "the compact path lasts as long");
        Expect(Math.Abs(decoded.PositionAt(2).Y - derby.Flight.PositionAt(2).Y) < 0.05, "and keeps within 5 cm");
        Expect(!decoded.Load(derby.Play(new Swing { Zone = Zone.Miss }).Path), "a miss has no path");
    }

    static void RefusesBadValues(Simulator derby)
    {
        ExpectThrows<DingerException>(() => derby.Play(new Swing { Aim = 3 }), "(-1 to 1)");
        ExpectThrows<DingerException>(() => derby.Play(new Swing { Aim = double.NaN }), "aim");
        ExpectThrows<DingerException>(() => derby.Play(new Swing { Zone = (Zone)9 }), "zone");
        ExpectThrows<DingerException>(() => derby.Play(new Swipe { DyPx = -300, DurationMs = 180 }), "Passing");
        ExpectThrows<DingerException>(() => Setup.Builtin(Game.Derby, "mars"), "mars");
        ExpectThrows<DingerException>(() => new Simulator(default(Setup)).Play(new Swing()), "");
        ExpectThrows<DingerException>(() => new Client(new ClientOptions { Pins = "nonsense" }), "pins");
        ExpectThrows<ArgumentOutOfRangeException>(() => derby.Setup.Place.Park.Wall(5), "index");
    }

    static void SpinsOffTheBat(Simulator derby)
    {
        var swing = new Swing();
        double still = derby.Play(swing, 7).Detail.Hit.SprayDeg;
        var tracker = new BatTracker();
        tracker.Track(-0.5);
        swing.SetBat(tracker);
        Expect(Math.Abs(derby.Play(swing, 7).Detail.Hit.SprayDeg - still - 10) < 0.011, "half speed to the left adds 10 degrees");
    }

    static void AllocatesNothing(Simulator derby)
    {
        var line = new Preview();
        Action frame = () =>
        {
            derby.Preview(new Swing { Aim = 0.5, Curve = 1 }, line);
            derby.Play(new Swing(), 1);
            derby.Flight.PositionAt(line[3].X);
        };
        frame();
        Expect(BytesAllocatedBy(frame) == 0, "no allocation");
        Expect(BytesAllocatedBy(() => GC.KeepAlive(new byte[8])) > 0, "the counter notices one");
    }

    static void StatesItsOwnModel(Simulator derby)
    {
        var swing = new Swing { Zone = Zone.None, ExitMph = 106, LaunchDeg = 28, Target = "grüne Tür", HitWall = true };
        double carryFt = derby.Play(swing).Detail.Hit.DistanceFt;
        derby.Setup.Rules.Game.Derby.Physics.DragPerM = 0.00517;
        derby.Setup.Rules.Game.Derby.Judge = Authority.Client;
        Hit hit = derby.Play(swing).Detail.Hit;
        Expect(hit.DistanceFt < carryFt && hit.Target == "grüne Tür" && hit.HitWall, "its own drag and verdict");
        swing.Target = null;
        Expect(derby.Play(swing).Detail.Hit.Target == null, "no target");
        ExpectThrows<DingerException>(() => swing.Target = new string('ü', 17), "32 bytes");

        var passing = new Simulator(Setup.Default(Game.Passing));
        Pass pass = passing.Play(new Swipe { VelocityMS = new Vec3 { Y = 9, Z = 20 }, PasserDxM = 2 }).Detail.Pass;
        Expect(pass.Launch.Z == 20 && pass.Swipe.SpinRadS == null && passing.Flight.PositionAt(0).X == 2, "a stated throw");
    }

    static void PreviewsTheThrow()
    {
        var passing = new Simulator(Setup.Default(Game.Passing));
        Expect(passing.Setup.Place.Field.Target(4).Centre.DownfieldYd == 50, "the default field");
        var swipe = new Swipe { DyPx = -300, DurationMs = 180 };
        var line = new Preview();
        passing.Preview(swipe, line);
        Expect(Math.Abs(passing.Play(swipe).Detail.Pass.DistanceM - 35.44) < 0.01, "it lands 35.44 m out");
        Expect(Math.Abs(line[line.Count - 1].Z - 35.44) < 0.01, "where the preview ends");
    }
}
