// Where a match is played and by which rules: dinger/derby.h, passing.h and game.h.
using System;
using System.Runtime.InteropServices;

#pragma warning disable 169, 649 // C reads and writes these fields.

namespace Dinger
{
    public struct WallPoint
    {
        public double SprayDeg, DistanceFt, HeightFt;
    }

    public struct Stands
    {
        public double GapFt, StepDepthFt, StepRiseFt;
        public int Steps;
    }

    public struct Scoreboard
    {
        public double SprayDeg, DistanceFt, WidthFt, BottomFt, TopFt;
    }

    public unsafe struct ParkTarget
    {
        internal const int Words = 9;

        fixed byte name[Limits.PlaceNameBytes];
        public int Points;
        public double SprayDeg, DistanceFt, HeightFt, RadiusFt;

        public string Name { get { fixed (byte* text = name) return Interop.Text(text); } }
    }

    public unsafe struct Park
    {
        fixed byte name[Limits.PlaceNameBytes];
        public Flag HasStands, HasScoreboard;
        public DerbyFlight Flight;
        int wallCount, targetCount;
        public double WindMph, WindTowardDeg, GravityScale, AirDensity;
        public Stands Stands;
        public Scoreboard Scoreboard;
        fixed double wall[3 * Limits.WallPointsMax];
        fixed long targets[ParkTarget.Words * Limits.TargetsMax];

        public string Name { get { fixed (byte* text = name) return Interop.Text(text); } }
        public int WallCount => wallCount;
        public int TargetCount => targetCount;

        public WallPoint Wall(int index)
        {
            fixed (double* items = wall) return ((WallPoint*)items)[Interop.Checked(index, wallCount)];
        }

        public ParkTarget Target(int index)
        {
            fixed (long* items = targets) return ((ParkTarget*)items)[Interop.Checked(index, targetCount)];
        }
    }

    public struct FieldSpot
    {
        public double XM, HeightM, DownfieldYd;
    }

    public unsafe struct FieldTarget
    {
        internal const int Words = 9;

        fixed byte name[Limits.PlaceNameBytes];
        public FieldSpot Centre;
        public double RadiusM;

        public string Name { get { fixed (byte* text = name) return Interop.Text(text); } }
    }

    public unsafe struct PassingField
    {
        fixed byte name[Limits.PlaceNameBytes];
        int targetCount;
        public FieldSpot Passer;
        fixed long targets[FieldTarget.Words * Limits.TargetsMax];

        public string Name { get { fixed (byte* text = name) return Interop.Text(text); } }
        public int TargetCount => targetCount;

        public FieldTarget Target(int index)
        {
            fixed (long* items = targets) return ((FieldTarget*)items)[Interop.Checked(index, targetCount)];
        }
    }

    /// <summary>Only the member for the setup's game means anything.</summary>
    [StructLayout(LayoutKind.Explicit)]
    public struct Place
    {
        [FieldOffset(0)] public Park Park;
        [FieldOffset(0)] public PassingField Field;
    }

    public struct RoomRules
    {
        public int Outs, TurnsMax, Seats, TurnMs, PauseMs, ShowMs;
    }

    public struct ZoneRanges
    {
        public double ExitMphMin, ExitMphMax, LaunchDegMin, LaunchDegMax, ScatterDeg;
    }

    public unsafe struct DerbyRules
    {
        fixed double zones[5 * (int)Zone.Miss];
        public int PointsPerFoot, ScoreboardPoints;
        public Authority Contact, Judge;
        public int ClaimScoreMax;
        public double ClaimDistanceFtMax, BatterCurveMax;

        public ZoneRanges Ranges(Zone zone)
        {
            fixed (double* items = zones) return ((ZoneRanges*)items)[Interop.Checked((int)zone, (int)Zone.Miss)];
        }
    }

    public struct PassingRules
    {
        public PassingFlight Flight;
    }

    [StructLayout(LayoutKind.Explicit)]
    public struct GameRules
    {
        [FieldOffset(0)] public DerbyRules Derby;
        [FieldOffset(0)] public PassingRules Passing;
    }

    public struct Rules
    {
        public RoomRules Room;
        public GameRules Game;
    }

    public struct Setup
    {
        public Game Game;
        public Place Place;
        public Rules Rules;

        /// <summary>The game's default place and rules.</summary>
        public static Setup Default(Game game)
        {
            if (!Enum.IsDefined(typeof(Game), game)) throw new ArgumentOutOfRangeException(nameof(game));
            Native.CheckVersion();
            Native.dg_setup_default(out Setup setup, game);
            return setup;
        }

        /// <summary>A built-in park or field, such as "moon", with the default rules.</summary>
        public static Setup Builtin(Game game, string place)
        {
            Native.CheckVersion();
            if (Native.dg_setup_builtin(out Setup setup, game, place ?? "")) return setup;
            throw new DingerException($"{game} has no built-in place named \"{place}\"");
        }
    }
}
