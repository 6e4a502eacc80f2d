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
        /// <summary>Result: it is the predicted ball's, which flies on with no jump.</summary>
        public bool Confirmed => data.confirmed;
        /// <summary>Result, Joined: this build flew it otherwise, so the server's path is used.</summary>
        public bool Desynced => data.desynced;
        /// <summary>Predicted: the turn is sealed, so the flight and verdict are those of average luck.
        /// Result: the true ones have replaced them, and the ball is easing onto its true flight.</summary>
        public bool Estimated => data.estimated;
        /// <summary>Result: the server did not play the seed that it announced or sealed.</summary>
        public bool WrongSeed => data.wrongSeed;

        /// <summary>Of Started: why the match is on no leaderboard, or None.</summary>
        public Unranked Unranked => Body(Type == ClientEventType.Started).room.@as.started.unranked;
        /// <summary>Of Result and Landed.</summary>
        public Result Result => Body(Type == ClientEventType.Result || Type == ClientEventType.Landed).room.@as.result;
        /// <summary>Of Ended and Final.</summary>
        public Ended Ended => Body(Type == ClientEventType.Ended || Type == ClientEventType.Final).room.@as.ended;
        public Relay Relay => Body(Type == ClientEventType.Relay).relay;
        public Emote Emote => Body(Type == ClientEventType.Emote).emote;
        public RoomList Rooms => Body(Type == ClientEventType.Rooms).rooms;
        public Board Board => Body(Type == ClientEventType.Board).board;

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
