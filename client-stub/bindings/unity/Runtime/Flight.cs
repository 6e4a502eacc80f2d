// A ball's flight, and the line to aim it with.
namespace Dinger
{
    public partial struct Mark
    {
        public double Seconds => (double)Step / Limits.StepsPerSecond;
    }

    /// <summary>Every step of a ball's flight. Make one, and fill it again for each play.</summary>
    public sealed class Flight
    {
        internal FlightData data;

        public Flight() => Native.CheckVersion();

        public double Seconds => (double)data.steps / Limits.StepsPerSecond;
        public int MarkCount => data.marks.Count;
        public Mark Mark(int index) => data.marks[index];

        /// <summary>Where the ball is this long after contact, clamped to the flight's ends.</summary>
        public Vec3 PositionAt(double seconds)
        {
            Native.dg_flight_position(ref data, seconds, out Vec3 position);
            return position;
        }

        /// <summary>Returns false for the empty path of a play in which nothing flew.</summary>
        public bool Load(CompactPath path) => Native.dg_path_expand(ref path, out data);
    }

    /// <summary>A line to aim with, from the start to the landing.</summary>
    public sealed class Preview
    {
        internal PreviewData data;

        public int Count => data.Count;
        public Vec3 this[int index] => data[index];
    }
}
