// The C functions. None calls back, so they suit IL2CPP as well as Mono.
using System;
using System.Runtime.InteropServices;

namespace Dinger
{
    sealed class ClientHandle : SafeHandle
    {
        public ClientHandle() : base(IntPtr.Zero, true) { }

        public override bool IsInvalid => handle == IntPtr.Zero;

        protected override bool ReleaseHandle()
        {
            Native.dg_client_close(handle);
            return true;
        }
    }

    static unsafe class Native
    {
        const string Library = "dinger";
        const UnmanagedType CBool = UnmanagedType.U1, Utf8 = UnmanagedType.LPUTF8Str;

        public static void CheckVersion()
        {
            int found = dg_abi_version();
            if (found == Limits.AbiVersion) return;
            throw new DingerException($"the native dinger library has ABI {found}, but this wrapper " +
                                      $"needs {Limits.AbiVersion}: take both from one package");
        }

        [DllImport(Library)]
        public static extern int dg_abi_version();
        [DllImport(Library)] [return: MarshalAs(CBool)]
        public static extern bool dg_float_mode_ok();
        [DllImport(Library)] [return: MarshalAs(CBool)]
        public static extern bool dg_setup_builtin(out Setup setup, Game game, [MarshalAs(Utf8)] string place);
        [DllImport(Library)] [return: MarshalAs(CBool)]
        public static extern bool dg_simulate(ref Setup setup, ref Traits traits, ref InputUnion input, ulong seed,
            out Play play, ref FlightData flight, out Objection objection);
        [DllImport(Library)] [return: MarshalAs(CBool)]
        public static extern bool dg_simulate_preview(ref Setup setup, ref Traits traits, ref InputUnion input,
            ref PreviewData preview, out Objection objection);
        [DllImport(Library)]
        public static extern void dg_setup_default(out Setup setup, Game game);
        [DllImport(Library)]
        public static extern void dg_flight_position(ref FlightData flight, double seconds, out Vec3 position);
        [DllImport(Library)] [return: MarshalAs(CBool)]
        public static extern bool dg_path_expand(ref CompactPath path, ref FlightData flight);
        [DllImport(Library)]
        public static extern void dg_bat_track(ref BatTracker tracker, double move);
        [DllImport(Library)] [return: MarshalAs(CBool)]
        public static extern bool dg_client_options_default(out ClientOptionsData options, int abi);
        [DllImport(Library)]
        public static extern ClientHandle dg_client_open(ref ClientOptionsData options, byte* problem);
        [DllImport(Library)]
        public static extern void dg_client_close(IntPtr client);
        [DllImport(Library)] [return: MarshalAs(CBool)]
        public static extern bool dg_client_poll(ClientHandle client, ref ClientEventData next);
        [DllImport(Library)]
        public static extern void dg_client_wait(ClientHandle client, int limitMs);
        [DllImport(Library)]
        public static extern byte* dg_client_problem(ClientHandle client);
        [DllImport(Library)]
        public static extern ErrorCode dg_client_create_room(ClientHandle client, ref RoomOptionsData room);
        [DllImport(Library)]
        public static extern ErrorCode dg_client_join(ClientHandle client, [MarshalAs(Utf8)] string code);
        [DllImport(Library)]
        public static extern ErrorCode dg_client_quick_join(ClientHandle client, Game game,
            [MarshalAs(Utf8)] string park, [MarshalAs(Utf8)] string roomId);
        [DllImport(Library)]
        public static extern ErrorCode dg_client_resume(ClientHandle client, [MarshalAs(Utf8)] string token);
        [DllImport(Library)]
        public static extern ErrorCode dg_client_list(ClientHandle client);
        [DllImport(Library)]
        public static extern ErrorCode dg_client_start(ClientHandle client, ref RoomOptionsData changes);
        [DllImport(Library)]
        public static extern ErrorCode dg_client_ready(ClientHandle client, [MarshalAs(CBool)] bool ready);
        [DllImport(Library)]
        public static extern ErrorCode dg_client_kick(ClientHandle client, int player);
        [DllImport(Library)]
        public static extern ErrorCode dg_client_lock(ClientHandle client, [MarshalAs(CBool)] bool locked);
        [DllImport(Library)]
        public static extern ErrorCode dg_client_emote(ClientHandle client, [MarshalAs(Utf8)] string data);
        [DllImport(Library)]
        public static extern ErrorCode dg_client_swing(ClientHandle client, ref Swing swing, [MarshalAs(Utf8)] string data);
        [DllImport(Library)]
        public static extern ErrorCode dg_client_throw(ClientHandle client, ref Swipe swipe, [MarshalAs(Utf8)] string data);
        [DllImport(Library)]
        public static extern ErrorCode dg_client_leave(ClientHandle client);
        [DllImport(Library)]
        public static extern void dg_client_drop_link(ClientHandle client);
        [DllImport(Library)]
        public static extern ClientState dg_client_state(ClientHandle client);
        [DllImport(Library)]
        public static extern Seat* dg_client_seat(ClientHandle client);
        [DllImport(Library)]
        public static extern Match* dg_client_match(ClientHandle client);
        [DllImport(Library)]
        public static extern Setup* dg_client_setup(ClientHandle client);
        [DllImport(Library)]
        public static extern ClientStats* dg_client_stats(ClientHandle client);
        [DllImport(Library)] [return: MarshalAs(CBool)]
        public static extern bool dg_client_server_key(ClientHandle client, byte* key);
        [DllImport(Library)]
        public static extern long dg_client_server_time_ms(ClientHandle client);
        [DllImport(Library)] [return: MarshalAs(CBool)]
        public static extern bool dg_client_my_turn(ClientHandle client);
        [DllImport(Library)] [return: MarshalAs(CBool)]
        public static extern bool dg_client_turn(ClientHandle client, out Next turn);
        [DllImport(Library)]
        public static extern Picture dg_client_picture(ClientHandle client);
        [DllImport(Library)]
        public static extern Play* dg_client_play(ClientHandle client);
        [DllImport(Library)]
        public static extern FlightData* dg_client_flight(ClientHandle client);
        [DllImport(Library)]
        public static extern double dg_client_ball_seconds(ClientHandle client);
        [DllImport(Library)] [return: MarshalAs(CBool)]
        public static extern bool dg_client_ball(ClientHandle client, out Vec3 position);
    }
}
