// The options of a client and of a room, and their C forms.
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace Dinger
{
    /// <summary>What is left null takes the library's default.</summary>
    public sealed class ClientOptions
    {
        /// <summary>HOST or HOST:PORT; by default 127.0.0.1:7420.</summary>
        public string Server { get; set; }
        /// <summary>The server's public keys, in hex. Beyond loopback, set this or AllowUnpinned.</summary>
        public string Pins { get; set; }
        /// <summary>Trusts the first key that it sees.</summary>
        public bool AllowUnpinned { get; set; }
        /// <summary>A player needs a name or a ticket.</summary>
        public string Name { get; set; }
        public string Ticket { get; set; }
        /// <summary>The game's own, about this player.</summary>
        public string Data { get; set; }
        public Traits Traits { get; set; }
        public int? ConnectTimeoutMs { get; set; }
        public int? ReconnectTimeoutMs { get; set; }
        /// <summary>For tests: loses this share of datagrams, 0 to 1.</summary>
        public double DropShare { get; set; }

        internal ClientOptionsData ToNative(NativeStrings strings)
        {
            Native.dg_client_options_default(out ClientOptionsData native, Limits.AbiVersion);
            if (Server != null) native.server = strings.Add(Server);
            native.pins = strings.Add(Pins);
            native.allowUnpinned = AllowUnpinned;
            native.name = strings.Add(Name);
            native.ticket = strings.Add(Ticket);
            native.data = strings.Add(Data);
            native.traits = Traits;
            native.connectTimeoutMs = ConnectTimeoutMs ?? native.connectTimeoutMs;
            native.reconnectTimeoutMs = ReconnectTimeoutMs ?? native.reconnectTimeoutMs;
            native.dropShare = DropShare;
            return native;
        }
    }

    /// <summary>What is left null takes the server's default, or in a rematch stays as it is.</summary>
    public sealed class RoomOptions
    {
        public Game Game { get; set; }
        public string Park { get; set; }
        /// <summary>The game's own, about the room.</summary>
        public string Data { get; set; }
        public bool IsPublic { get; set; }
        /// <summary>Opts a private room in to the leaderboards.</summary>
        public bool Ranked { get; set; }
        public int? Outs { get; set; }
        public int? TurnsMax { get; set; }
        public int? Seats { get; set; }
        public int? TurnMs { get; set; }
        public int? PauseMs { get; set; }
        public int? ShowMs { get; set; }

        internal RoomOptionsData ToNative(NativeStrings strings) => new RoomOptionsData
        {
            park = strings.Add(Park),
            data = strings.Add(Data),
            game = Game,
            isPublic = IsPublic,
            ranked = Ranked,
            rules = new RoomRules
            {
                Outs = Outs ?? Limits.RuleUnchanged,
                TurnsMax = TurnsMax ?? Limits.RuleUnchanged,
                Seats = Seats ?? Limits.RuleUnchanged,
                TurnMs = TurnMs ?? Limits.RuleUnchanged,
                PauseMs = PauseMs ?? Limits.RuleUnchanged,
                ShowMs = ShowMs ?? Limits.RuleUnchanged,
            },
        };
    }

    unsafe struct ClientOptionsData
    {
        public IntPtr server, pins, name, data, ticket, sourceAddress;
        public Traits traits;
        public double dropShare;
        public int connectTimeoutMs, reconnectTimeoutMs;
        public Flag allowUnpinned, json, resimulate, load, seeded;
        public fixed byte seed[Limits.ClientSeedBytes];
    }

    struct RoomOptionsData
    {
        public IntPtr park, data;
        public Game game;
        public RoomRules rules;
        public Flag isPublic, ranked;
    }

    /// <summary>UTF-8 copies that last for one call.</summary>
    sealed class NativeStrings : IDisposable
    {
        readonly List<IntPtr> copies = new List<IntPtr>();

        public IntPtr Add(string text)
        {
            IntPtr copy = Marshal.StringToCoTaskMemUTF8(text);
            copies.Add(copy);
            return copy;
        }

        public void Dispose() => copies.ForEach(Marshal.FreeCoTaskMem);
    }
}
