namespace Instep
{
    /// <summary>What a <see cref="Match"/> or a <see cref="Server"/> is doing.</summary>
    public enum Status
    {
        /// <summary>It has no state yet.</summary>
        Connecting,
        /// <summary>It waits for the other players.</summary>
        Waiting,
        /// <summary>Ticks run, unless it is paused.</summary>
        Playing,
        /// <summary>This peer's state was wrong, and the right one is on its way.</summary>
        Repairing,
        /// <summary>It runs ticks that the others have run, or those on the way to a seek's tick.</summary>
        CatchingUp,
        /// <summary>The connection was lost, and it is making another.</summary>
        Reconnecting,
        /// <summary>The last tick has run. The report has the <c>outcome</c>.</summary>
        Over,
        /// <summary>It cannot go on. The report has the <c>cause</c>, and a <c>text</c> for the player.</summary>
        Failed,
    }
}
