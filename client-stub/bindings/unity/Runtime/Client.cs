// libdinger's client: dinger/client.h.
using System;

namespace Dinger
{
    /// <summary>One member of one room. It encrypts, reconnects and predicts by itself. Use it from
    /// one thread, and poll it each frame. Only strings and options allocate.
    /// A request returns Ok if it is on its way; otherwise Problem says why not.</summary>
    public sealed unsafe class Client : IDisposable
    {
        readonly ClientHandle handle;
        readonly ClientEvent latest = new ClientEvent();

        /// <summary>Sends nothing yet, but blocks to look up a host name.</summary>
        public Client(ClientOptions options)
        {
            if (options == null) throw new ArgumentNullException(nameof(options));
            Native.CheckVersion();
            byte* problem = stackalloc byte[Limits.ClientTextBytes];
            using (var strings = new NativeStrings())
            {
                ClientOptionsData native = options.ToNative(strings);
                handle = Native.dg_client_open(ref native, problem);
            }
            if (handle.IsInvalid) throw new DingerException(Interop.Text(problem));
        }

        /// <summary>Disconnects. The seat stays held for its token, unless Leave has finished.</summary>
        public void Dispose() => handle.Dispose();

        /// <summary>Does the network's work. Call it until it returns false.</summary>
        public bool Poll(out ClientEvent next)
        {
            next = latest;
            return Native.dg_client_poll(handle, out latest.data);
        }

        /// <summary>For a program with no frames: sleeps until a poll is due.</summary>
        public void Wait(int limitMs) => Native.dg_client_wait(handle, limitMs);

        // Requests. The first five end in Joined or Closed.

        public ErrorCode CreateRoom(RoomOptions room = null) =>
            Send<RoomOptionsData>(Native.dg_client_create_room, (room ?? new RoomOptions()).ToNative);
        /// <summary>The code decides between player and spectator.</summary>
        public ErrorCode Join(string code) => Native.dg_client_join(handle, code);
        public ErrorCode QuickJoin(Game game = Game.Derby, string park = null, string roomId = null) =>
            Native.dg_client_quick_join(handle, game, park, roomId);
        /// <summary>A seat in the best public room that fits, which is made if there is none.</summary>
        public ErrorCode FindSeat(RoomQuery query) =>
            Send<RoomQueryData>(Native.dg_client_find_seat, (query ?? new RoomQuery()).ToNative);
        public ErrorCode Resume(string token) => Native.dg_client_resume(handle, token);
        public ErrorCode ListRooms() => Native.dg_client_list(handle);
        /// <summary>One page. For the next, set After to this page's Cursor.</summary>
        public ErrorCode FindRooms(RoomQuery query) =>
            Send<RoomQueryData>(Native.dg_client_find_rooms, (query ?? new RoomQuery()).ToNative);
        /// <summary>A page of a leaderboard, with this player's own ranks.</summary>
        public ErrorCode FindBoard(BoardQuery query = null) =>
            Send<BoardQueryData>(Native.dg_client_find_board, (query ?? new BoardQuery()).ToNative);
        /// <summary>Replaces the options' ticket, so that later matches stay ranked.</summary>
        public ErrorCode SetTicket(string ticket) => Native.dg_client_set_ticket(handle, ticket);
        /// <summary>Takes only the park and the rules from the changes.</summary>
        public ErrorCode Start(RoomOptions changes = null) =>
            Send<RoomOptionsData>(Native.dg_client_start, (changes ?? new RoomOptions()).ToNative);
        public ErrorCode Ready(bool ready = true) => Native.dg_client_ready(handle, ready);
        public ErrorCode Kick(int player) => Native.dg_client_kick(handle, player);
        public ErrorCode Lock(bool locked = true) => Native.dg_client_lock(handle, locked);
        public ErrorCode Emote(string data) => Native.dg_client_emote(handle, data);
        /// <summary>While no match runs, changes this player's data.</summary>
        public ErrorCode SetData(string data) => Native.dg_client_set_data(handle, data);
        /// <summary>From the host, while no match runs.</summary>
        public ErrorCode SetRoomData(string data) => Native.dg_client_set_room_data(handle, data);
        /// <summary>Passes up to 512 bytes to the room, or to one player. It may be lost.</summary>
        public ErrorCode Relay(string data, int to = 0) => Native.dg_client_relay(handle, data, to);
        /// <summary>Is held until the turn opens, and sent again after any break.</summary>
        public ErrorCode Swing(Swing swing, string data = null) => Native.dg_client_swing(handle, ref swing, data);
        public ErrorCode Throw(Swipe swipe, string data = null) => Native.dg_client_throw(handle, ref swipe, data);
        public ErrorCode Leave() => Native.dg_client_leave(handle);
        /// <summary>Reconnects at once, for a game that learns that its network has changed.</summary>
        public void DropLink() => Native.dg_client_drop_link(handle);

        public string Problem => Kept(Interop.Text(Native.dg_client_problem(handle)));

        // State, as of the last event polled. Structs are copies.

        public ClientState State => Native.dg_client_state(handle);
        /// <summary>What the latest attempt used, and so what the link uses.</summary>
        public Transport Transport => Native.dg_client_transport(handle);
        public Seat Seat => Kept(*Native.dg_client_seat(handle));
        public Match Match => Kept(*Native.dg_client_match(handle));
        public Setup Setup => Kept(*Native.dg_client_setup(handle));
        public ClientStats Stats => Kept(*Native.dg_client_stats(handle));
        public long ServerTimeMs => Native.dg_client_server_time_ms(handle);
        /// <summary>The turn that is due, open or not, is this player's and has no input yet.</summary>
        public bool MyTurn => Native.dg_client_my_turn(handle);
        /// <summary>The turn that is due, with its delays counted from now.</summary>
        public bool TryGetTurn(out Next turn) => Native.dg_client_turn(handle, out turn);
        /// <summary>The countdown to a public room's start, counted from now.</summary>
        public bool TryGetCountdown(out Countdown countdown) => Native.dg_client_countdown(handle, out countdown);
        /// <summary>This player's turns are skipped for forfeiting two. Ready brings them back.</summary>
        public bool PlayerIsIdle => Native.dg_client_player_is_idle(handle);

        /// <summary>In hex; null until a handshake has shown it.</summary>
        public string ServerKey
        {
            get
            {
                byte* key = stackalloc byte[Limits.ClientKeyTextBytes];
                return Native.dg_client_server_key(handle, key) ? Interop.Text(key) : null;
            }
        }

        // The latest play: predicted at first, then overwritten with the server's verdict.

        public Picture Picture => Native.dg_client_picture(handle);
        public Play Play => Kept(*Native.dg_client_play(handle));
        /// <summary>The time since contact, or 0 if there is no ball.</summary>
        public double BallSeconds => Native.dg_client_ball_seconds(handle);
        /// <summary>Where the ball is now; false if none is moving.</summary>
        public bool TryGetBall(out Vec3 position) => Native.dg_client_ball(handle, out position);

        /// <summary>Copies the whole flight, with its marks; false if nothing flew. Copy it again
        /// on each Result, which replaces an estimate.</summary>
        public bool TryGetFlight(Flight into)
        {
            if (into == null) throw new ArgumentNullException(nameof(into));
            FlightData* flight = Native.dg_client_flight(handle);
            if (flight != null) into.data = *flight;
            return Kept(flight != null);
        }

        delegate ErrorCode Request<T>(ClientHandle client, ref T options);

        ErrorCode Send<T>(Request<T> request, Func<NativeStrings, T> toNative)
        {
            using (var strings = new NativeStrings())
            {
                T native = toNative(strings);
                return request(handle, ref native);
            }
        }

        // Stops the finalizer from freeing the client while a value is being copied out of it.
        T Kept<T>(T copy)
        {
            GC.KeepAlive(handle);
            return copy;
        }
    }
}
