// A member of the team.
namespace Dinger
{
    public unsafe partial struct Player
    {
        /// <summary>"Ann", or "Ann (2)" for her namesake.</summary>
        public string ShownName
        {
            get
            {
                byte* text = stackalloc byte[Limits.ShownNameBytes];
                Native.dg_player_shown_name(ref this, text);
                return Interop.Text(text);
            }
        }
    }
}
