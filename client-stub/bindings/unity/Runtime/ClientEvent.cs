// What a poll gives.
using System;

namespace Dinger
{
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
