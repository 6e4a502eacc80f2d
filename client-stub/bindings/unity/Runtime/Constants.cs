// The C headers' enumerations and sizes.
namespace Dinger
{
    public enum Game { Derby, Passing }

    /// <summary>None is for a hand-built swing, which no match accepts.</summary>
    public enum Zone { Perfect, Nice, Sour, Miss, None }

    public enum Bats { Right, Left }

    public enum Outcome { HomeRun, Out, Foul, Strike, Complete }

    public enum MarkKind { Landing, Bounce, Wall, Stands, Scoreboard, Cleared, Target }

    public enum DerbyFlight { Arcade, Realistic }

    public enum PassingFlight { Magnus, Basic }

    public enum Authority { Server, Client }

    public enum Phase { Lobby, Playing, Ended }

    public enum EndReason { Outs, Turns, Abandoned, Closed }

    public enum Role { Player, Spectator }

    public enum ClientState { Idle, Joining, Joined, Reconnecting, Leaving }

    /// <summary>Where the ball being shown comes from.</summary>
    public enum Picture { None, Predicted, Simulated, Compact }

    public enum ClientEventType
    {
        Connecting = 1, Joined, Reconnecting, Resumed, Closed, Roster, Started, Result, Ended,
        Predicted, Refused, Emote, Notice, Rooms,
    }

    public enum ErrorCode
    {
        Ok, BadMessage, BadVersion, BadToken, NoSuchRoom, RoomUnavailable, RoomFull, ServerFull,
        NotYourTurn, TooEarly, RateLimited, Draining, TooLarge, NotJoined, AlreadyJoined, NotHost,
        NotPlayer, WrongPhase, WrongGame, NoSuchPark, NoSuchPlayer, RoomLocked, Kicked, Replaced,
        RoomClosed, TooSlow, ShuttingDown, StorageFailed, JsonRefused, BadTicket, Banned, TimedOut,
        Reset, Left, BadKey, Unreachable,
    }

    /// <summary>Text sizes count UTF-8 bytes and a closing NUL.</summary>
    public static class Limits
    {
        public const int StepsPerSecond = 60, StepsMax = 840, MarksMax = 24, PreviewPointsMax = 100,
            TargetsMax = 16, WallPointsMax = 128, BatFramesMax = 10, PathBytesMax = 640,
            SeatsMax = 16, PlaceNameBytes = 33, NameBytes = 65, DataBytes = 129, MatchIdBytes = 33,
            CodeBytes = 11, TokenBytes = 35, ClientTextBytes = 320, ClientKeyTextBytes = 65,
            ClientUrlBytes = 257, ClientRoomIdBytes = 24, ClientRoomsMax = 50, ClientSeedBytes = 32;

        internal const int AbiVersion = 1, RuleUnchanged = -1;
    }
}
