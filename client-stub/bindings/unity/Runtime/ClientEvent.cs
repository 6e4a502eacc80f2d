// What a poll gives.
using System;
using System.Runtime.InteropServices;

#pragma warning disable 169, 649 // C reads and writes these fields.

namespace Dinger
{
    public unsafe struct ClientError
    {
        public ErrorCode Code;
        /// <summary>Of a refused input, or 0.</summary>
        public int Turn;
        fixed byte message[Limits.ClientTextBytes];

        public string Message { get { fixed (byte* text = message) return Interop.Text(text); } }
    }

    public unsafe struct Emote
    {
        /// <summary>0 from a spectator.</summary>
        public int Player;
        fixed byte data[Limits.DataBytes];

        public string Data { get { fixed (byte* text = data) return Interop.Text(text); } }
    }

    public unsafe struct ListedRoom
    {
        internal const int HalfWords = 57;

        fixed byte id[Limits.ClientRoomIdBytes];
        fixed byte watchCode[Limits.CodeBytes];
        public Game Game;
        public Phase Phase;
        fixed byte park[Limits.PlaceNameBytes];
        public int Players, Seats, Audience, TeamScore;
        public Flag Locked;
        fixed byte data[Limits.DataBytes];

        /// <summary>For Client.QuickJoin.</summary>
        public string Id { get { fixed (byte* text = id) return Interop.Text(text); } }
        public string WatchCode { get { fixed (byte* text = watchCode) return Interop.Text(text); } }
        public string Park { get { fixed (byte* text = park) return Interop.Text(text); } }
        public string Data { get { fixed (byte* text = data) return Interop.Text(text); } }
    }

    public unsafe struct RoomList
    {
        int count;
        public int Total, NodesSilent;
        fixed int rooms[ListedRoom.HalfWords * Limits.ClientRoomsMax];

        public int Count => count;

        public ListedRoom this[int index]
        {
            get { fixed (int* items = rooms) return ((ListedRoom*)items)[Interop.Checked(index, count)]; }
        }
    }

    [StructLayout(LayoutKind.Explicit)]
    unsafe struct ClientEventBody
    {
        [FieldOffset(0)] public RoomEvent room;
        [FieldOffset(0)] public ClientError error;
        [FieldOffset(0)] public Emote emote;
        [FieldOffset(0)] public fixed byte notice[Limits.ClientTextBytes];
        [FieldOffset(0)] public RoomList rooms;
    }

    struct ClientEventData
    {
        public ClientEventType type;
        public Flag afterGap, confirmed, desynced;
        public ClientEventBody @as;
    }

    /// <summary>A client has one of these, and each poll overwrites it. Asking for the body of
    /// another type of event throws InvalidOperationException.</summary>
    public sealed unsafe class ClientEvent
    {
        internal ClientEventData data;

        internal ClientEvent() { }

        public ClientEventType Type => data.type;
        /// <summary>Joined: a fresh snapshot stands in for events that cannot be replayed.</summary>
        public bool AfterGap => data.afterGap;
        /// <summary>Result: the predicted ball was right, and flies on undisturbed.</summary>
        public bool Confirmed => data.confirmed;
        /// <summary>Result, Joined: this build flew it otherwise, so the server's path is used.</summary>
        public bool Desynced => data.desynced;

        public Result Result => Body(Type == ClientEventType.Result).room.@as.result;
        public Ended Ended => Body(Type == ClientEventType.Ended).room.@as.ended;
        public Emote Emote => Body(Type == ClientEventType.Emote).emote;
        public RoomList Rooms => Body(Type == ClientEventType.Rooms).rooms;

        /// <summary>Of Refused, Reconnecting and Closed.</summary>
        public ClientError Error => Body(Type == ClientEventType.Refused ||
            Type == ClientEventType.Reconnecting || Type == ClientEventType.Closed).error;

        public string Notice
        {
            get { fixed (byte* text = Body(Type == ClientEventType.Notice).notice) return Interop.Text(text); }
        }

        ref ClientEventBody Body(bool fits)
        {
            if (!fits) throw new InvalidOperationException($"this event is {Type}");
            return ref data.@as;
        }
    }
}
