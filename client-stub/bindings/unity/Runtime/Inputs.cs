// What a player sends on their turn.
namespace Dinger
{
    public unsafe partial struct Swing
    {
        /// <summary>Gives the swing the spin of the bat's recent moves.</summary>
        public void SetBat(BatTracker tracker)
        {
            batCount = tracker.count;
            fixed (double* moves = bat)
            {
                for (int i = 0; i < batCount; i++) moves[i] = tracker.frames[i];
            }
        }
    }

    public unsafe partial struct BatTracker
    {
        /// <summary>Call once a frame, with a share of top speed from -1 (left) to +1.</summary>
        public void Track(double move) => Native.dg_bat_track(ref this, move);

        /// <summary>The mean of the moves since the bat last changed direction.</summary>
        public double Speed
        {
            get { fixed (double* moves = frames) return Native.dg_bat_speed(ref *moves, count); }
        }

        /// <summary>The heading, from 190 to 350, of a ball that arrived on this one. Headings are
        /// degrees clockwise from screen right.</summary>
        public static double Deflect(double headingInDeg, double batSpeed) =>
            Native.dg_bat_deflect(headingInDeg, batSpeed);
    }

    /// <remarks>This is the opposite of Unity's screen coordinates.</remarks>
    public partial struct Swipe { }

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
}
