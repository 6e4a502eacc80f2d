// The simulation, with no server.
using System;

namespace Dinger
{
    /// <summary>Plays inputs exactly as a server would. Its methods allocate nothing, and throw
    /// DingerException for a value that is out of range.</summary>
    public sealed class Simulator
    {
        public Setup Setup;
        public Traits Traits;

        /// <param name="setup">From Setup.Builtin or Client.Setup.</param>
        public Simulator(Setup setup)
        {
            Native.CheckVersion();
            Setup = setup;
        }

        /// <summary>The flight of the latest call to Play or PlayAverage.</summary>
        public Flight Flight { get; } = new Flight();

        /// <summary>False if this thread's floating-point mode would change the results.</summary>
        public static bool FloatModeOk => Native.dg_float_mode_ok();

        public Play Play(TurnInput input, ulong seed = 0)
        {
            CheckGame(input.game);
            if (Native.dg_simulate(ref Setup, ref Traits, ref input.value, seed, out Play play,
                                   out Flight.data, out Objection error)) return play;
            throw error.ToException();
        }

        /// <summary>Plays from the middle of the zone: the best guess at a sealed turn.</summary>
        public Play PlayAverage(TurnInput input)
        {
            CheckGame(input.game);
            if (Native.dg_simulate_average(ref Setup, ref Traits, ref input.value, out Play play,
                                           out Flight.data, out Objection error)) return play;
            throw error.ToException();
        }

        /// <summary>Fills in the line that the input would fly along.</summary>
        public void Preview(TurnInput input, Preview line)
        {
            if (line == null) throw new ArgumentNullException(nameof(line));
            CheckGame(input.game);
            if (!Native.dg_simulate_preview(ref Setup, ref Traits, ref input.value, out line.data,
                                            out Objection error)) throw error.ToException();
        }

        void CheckGame(Game game)
        {
            if (game != Setup.Game) throw new DingerException($"the input is for {game}, but the setup is for {Setup.Game}");
        }
    }
}
