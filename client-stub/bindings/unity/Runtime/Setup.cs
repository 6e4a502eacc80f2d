// Where a match is played, and by which rules.
using System;

namespace Dinger
{
    public unsafe partial struct DerbyRules
    {
        public ZoneRanges Ranges(Zone zone)
        {
            fixed (long* items = zones) return ((ZoneRanges*)items)[Interop.Checked((int)zone, (int)Zone.Miss)];
        }
    }

    public unsafe partial struct Setup
    {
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

        /// <summary>From the text of a park or field file, with the default rules.</summary>
        public static Setup FromPlace(string json)
        {
            Native.CheckVersion();
            byte* problem = stackalloc byte[Limits.ClientTextBytes];
            if (Native.dg_setup_read_place(out Setup setup, json, problem)) return setup;
            throw new DingerException(Interop.Text(problem));
        }

        /// <summary>A copy, with the rules that the text of a rules file states.</summary>
        public Setup WithRules(string json)
        {
            Native.CheckVersion();
            byte* problem = stackalloc byte[Limits.ClientTextBytes];
            Setup setup = this;
            if (Native.dg_setup_read_rules(ref setup, json, problem)) return setup;
            throw new DingerException(Interop.Text(problem));
        }
    }
}
