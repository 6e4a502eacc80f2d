// A room's state and its events: dinger/match.h and the plain structs of client.h.
using System.Runtime.InteropServices;

#pragma warning disable 169, 649 // C reads and writes these fields.

namespace Dinger
{
    public unsafe struct Player
    {
        internal const int Words = 30;

        public int Id;
        fixed byte name[Limits.NameBytes];
        fixed byte data[Limits.DataBytes];
        public Flag Connected, Ready;
        public Traits Traits;
        public int Score, Turns, Successes;
        public double LongestFt;

        public string Name { get { fixed (byte* text = name) return Interop.Text(text); } }
        public string Data { get { fixed (byte* text = data) return Interop.Text(text); } }
    }

    /// <summary>The players, in batting order.</summary>
    public unsafe struct Team
    {
        int count;
        fixed long players[Player.Words * Limits.SeatsMax];

        public int Count => count;

        public Player this[int index]
        {
            get { fixed (long* items = players) return ((Player*)items)[Interop.Checked(index, count)]; }
        }
    }

    public struct Next
    {
        /// <summary>If false, the rest is 0.</summary>
        public Flag Due;
        public int Turn, Player;
        public ulong Seed;
        public int OpensInMs, ClosesInMs;
    }

    public struct Count
    {
        public int Outs, Strikes;
    }

    public unsafe struct Match
    {
        public long Seq, AtMs;
        public Phase Phase;
        fixed byte id[Limits.MatchIdBytes];
        public int Host;
        public Flag Locked;
        public int TeamScore, Turns;
        public Count Count;
        public Next Next;
        public Team Team;

        public string Id { get { fixed (byte* text = id) return Interop.Text(text); } }
    }

    public unsafe struct Result
    {
        public Game Game;
        public int SimVersion, Turn, Player, TeamScore;
        public Count Count;
        public int Audience;
        public Flag TimedOut;
        fixed byte data[Limits.DataBytes];
        public Next Next;
        public Play Play;

        public string Data { get { fixed (byte* text = data) return Interop.Text(text); } }
    }

    public unsafe struct Ended
    {
        fixed byte match[Limits.MatchIdBytes];
        public EndReason Reason;
        public int TeamScore;
        public Team Team;

        public string MatchId { get { fixed (byte* text = match) return Interop.Text(text); } }
    }

    // Rosters and starts are left out, because Client.Match and Client.Setup say all that they do.
    [StructLayout(LayoutKind.Explicit)]
    struct RoomEventBody
    {
        [FieldOffset(0)] public Result result;
        [FieldOffset(0)] public Ended ended;
    }

    struct RoomEvent
    {
        public int type;
        public long seq, atMs;
        public RoomEventBody @as;
    }

    public unsafe struct Seat
    {
        public Role Role;
        /// <summary>This player's id; 0 for a spectator.</summary>
        public int Player;
        public int Epoch, Audience;
        public Flag IsPublic;
        fixed byte code[Limits.CodeBytes];
        fixed byte token[Limits.TokenBytes];
        fixed byte watchCode[Limits.CodeBytes];
        fixed byte watchUrl[Limits.ClientUrlBytes];
        fixed byte roomData[Limits.DataBytes];

        /// <summary>What friends join with.</summary>
        public string Code { get { fixed (byte* text = code) return Interop.Text(text); } }
        /// <summary>A secret that takes the seat back, through Client.Resume.</summary>
        public string Token { get { fixed (byte* text = token) return Interop.Text(text); } }
        public string WatchCode { get { fixed (byte* text = watchCode) return Interop.Text(text); } }
        public string WatchUrl { get { fixed (byte* text = watchUrl) return Interop.Text(text); } }
        public string RoomData { get { fixed (byte* text = roomData) return Interop.Text(text); } }
    }

    public struct ClientStats
    {
        public long Desyncs, Reconnects, Snapshots, Syncs, Duplicates, Redirects;
        public int RoundTripMs;
    }
}
