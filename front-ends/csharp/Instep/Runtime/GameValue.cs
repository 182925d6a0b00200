#nullable enable

namespace Instep
{
    /// <summary>The base of the classes that a game's command <c>csharp</c> writes.</summary>
    public abstract class GameValue
    {
        /// <summary>The value, as the game reads it.</summary>
        public abstract Json ToJson();

        /// <inheritdoc/>
        public override string ToString() => ToJson().ToString();
    }

    /// <summary>The base of the class for a game's commands.</summary>
    public abstract class GameCommand : GameValue
    {
    }
}
