// What a player sends on their turn.
using System.Runtime.InteropServices;

namespace Dinger
{
    /// <summary>The default is an ordinary right-handed batter.</summary>
    public struct Traits
    {
        public Bats Bats;
        public double BatterCurve;
    }

    /// <summary>The default is a perfect swing to centre. What is left null is worked out.</summary>
    public unsafe struct Swing
    {
        public Zone Zone;
        int batCount;
        /// <summary>-1 (left) to +1.</summary>
        public double Aim;
        double curve, gravity;
        fixed double bat[Limits.BatFramesMax];
        double exitMph, launchDeg, sprayDeg, distanceFt;
        int score;
        Flag homeRun, fair, hasCurve, hasGravity, hasExitMph, hasLaunchDeg, hasSprayDeg;
        Flag hasDistanceFt, hasScore, hasHomeRun, hasFair;

        public double? Curve { get => Get(hasCurve, curve); set => curve = Set(out hasCurve, value); }
        public double? Gravity { get => Get(hasGravity, gravity); set => gravity = Set(out hasGravity, value); }

        // Only offline, or under the rule "contact": "client".
        public double? ExitMph { get => Get(hasExitMph, exitMph); set => exitMph = Set(out hasExitMph, value); }
        public double? LaunchDeg { get => Get(hasLaunchDeg, launchDeg); set => launchDeg = Set(out hasLaunchDeg, value); }
        public double? SprayDeg { get => Get(hasSprayDeg, sprayDeg); set => sprayDeg = Set(out hasSprayDeg, value); }

        // Only under the rule "judge": "client".
        public double? DistanceFt { get => Get(hasDistanceFt, distanceFt); set => distanceFt = Set(out hasDistanceFt, value); }
        public int? Score { get => Get(hasScore, score); set => score = Set(out hasScore, value); }
        public bool? HomeRun { get => Get<bool>(hasHomeRun, homeRun); set => homeRun = Set(out hasHomeRun, value); }
        public bool? Fair { get => Get<bool>(hasFair, fair); set => fair = Set(out hasFair, value); }

        /// <summary>Gives the swing the spin of the bat's recent moves.</summary>
        public void SetBat(BatTracker tracker)
        {
            batCount = tracker.count;
            fixed (double* moves = bat)
            {
                for (int i = 0; i < batCount; i++) moves[i] = tracker.frames[i];
            }
        }

        static T? Get<T>(bool has, T value) where T : struct => has ? value : (T?)null;

        static T Set<T>(out Flag has, T? value) where T : struct
        {
            has = value.HasValue;
            return value.GetValueOrDefault();
        }
    }

    /// <summary>Remembers the bat's sideways moves, for bat spin.</summary>
    public unsafe struct BatTracker
    {
        internal int count;
        internal fixed double frames[Limits.BatFramesMax];

        /// <summary>Call once a frame, with a share of top speed from -1 (left) to +1.</summary>
        public void Track(double move) => Native.dg_bat_track(ref this, move);
    }

    /// <summary>Y grows down the screen, the opposite of Unity's screen coordinates.</summary>
    public struct Swipe
    {
        public double DxPx, DyPx, DurationMs;
    }

    /// <summary>A Swing or a Swipe; either converts to it.</summary>
    public struct TurnInput
    {
        internal InputUnion value;
        internal Game game;

        public static implicit operator TurnInput(Swing swing) =>
            new TurnInput { game = Game.Derby, value = new InputUnion { swing = swing } };

        public static implicit operator TurnInput(Swipe swipe) =>
            new TurnInput { game = Game.Passing, value = new InputUnion { swipe = swipe } };
    }

    [StructLayout(LayoutKind.Explicit)]
    struct InputUnion
    {
        [FieldOffset(0)] public Swing swing;
        [FieldOffset(0)] public Swipe swipe;
    }
}
