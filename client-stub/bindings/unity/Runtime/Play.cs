// What came of a turn, and the ball's path.
using System.Runtime.InteropServices;

#pragma warning disable 169, 649 // C reads and writes these fields.

namespace Dinger
{
    /// <summary>Metres, on Unity's own axes: +Y up, +Z to centre field, +X to right field.</summary>
    public struct Vec3
    {
        public double X, Y, Z;
    }

    public unsafe struct Hit
    {
        public Zone Zone;
        public double Aim, Curve, Gravity, ExitMph, LaunchDeg, SprayDeg;
        public Flag Adjusted, HomeRun, Fair, HitWall, SmashedScoreboard;
        Flag hasTarget;
        fixed byte target[Limits.PlaceNameBytes];
        public int Bounces;
        public double DistanceFt, TotalDistanceFt, MaxHeightFt, LandingSprayDeg, LandingS, PathS;
        public Vec3 ScoreboardHole;

        /// <summary>The name of the target that was hit, or null.</summary>
        public string Target { get { fixed (byte* text = target) return hasTarget ? Interop.Text(text) : null; } }
    }

    public struct PassPoints
    {
        public double Accuracy, Distance, Power, Spiral;
    }

    public unsafe struct Pass
    {
        public Swipe Swipe;
        public double Power, Tilt;
        public Vec3 Launch, Spin, Impulse;
        Flag hasTarget;
        fixed byte target[Limits.PlaceNameBytes];
        public int Bounces;
        public PassPoints Points;
        public double DistanceM, TargetDistanceFt, LandingS, PathS;

        /// <summary>The name of the target that was hit, or null.</summary>
        public string Target { get { fixed (byte* text = target) return hasTarget ? Interop.Text(text) : null; } }
    }

    /// <summary>Only the member for the game being played means anything.</summary>
    [StructLayout(LayoutKind.Explicit)]
    public struct PlayDetail
    {
        [FieldOffset(0)] public Hit Hit;
        [FieldOffset(0)] public Pass Pass;
    }

    /// <summary>The path as it travels. Flight.Load expands it.</summary>
    public unsafe struct CompactPath
    {
        int length;
        fixed byte bytes[Limits.PathBytesMax];
    }

    public struct Play
    {
        public Outcome Outcome;
        public int Score;
        /// <summary>The fields below are set only if it did.</summary>
        public Flag Flew;
        public ulong PathHash;
        public PlayDetail Detail;
        public CompactPath Path;
    }

    /// <summary>A moment worth a sound or a puff of dust.</summary>
    public struct Mark
    {
        public int Step;
        public MarkKind Kind;

        public double Seconds => (double)Step / Limits.StepsPerSecond;
    }

    unsafe struct Marks
    {
        public int count;
        public fixed int items[2 * Limits.MarksMax];
    }

    unsafe struct FlightData
    {
        public int steps;
        public Marks marks;
        public fixed double points[3 * (Limits.StepsMax + 1)];
    }

    /// <summary>Every step of a ball's flight. Make one, and fill it again for each play.</summary>
    public sealed unsafe class Flight
    {
        internal FlightData data;

        public Flight() => Native.CheckVersion();

        public double Seconds => (double)data.steps / Limits.StepsPerSecond;
        public int MarkCount => data.marks.count;

        public Mark Mark(int index)
        {
            fixed (int* items = data.marks.items) return ((Mark*)items)[Interop.Checked(index, MarkCount)];
        }

        /// <summary>Where the ball is this long after contact, clamped to the flight's ends.</summary>
        public Vec3 PositionAt(double seconds)
        {
            Native.dg_flight_position(ref data, seconds, out Vec3 position);
            return position;
        }

        /// <summary>Returns false for the empty path of a play in which nothing flew.</summary>
        public bool Load(CompactPath path) => Native.dg_path_expand(ref path, ref data);
    }

    unsafe struct PreviewData
    {
        public int count;
        public fixed double points[3 * Limits.PreviewPointsMax];
    }

    /// <summary>A line to aim with, from the start to the landing.</summary>
    public sealed unsafe class Preview
    {
        internal PreviewData data;

        public int Count => data.count;

        public Vec3 this[int index]
        {
            get { fixed (double* items = data.points) return ((Vec3*)items)[Interop.Checked(index, Count)]; }
        }
    }
}
