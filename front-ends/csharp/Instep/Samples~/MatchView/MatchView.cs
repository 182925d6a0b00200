#nullable enable
using System;
using UnityEngine;

namespace Instep.Samples
{
    /// <summary>
    /// Runs a match of any game, and draws one mesh for each thing. The map lies on the ground: its x is Unity's x,
    /// and its y is Unity's -z. This file has not been run in Unity.
    /// </summary>
    public sealed class MatchView : MonoBehaviour
    {
        /// <summary>The most that Unity draws in one call.</summary>
        private const int BatchSize = 1023;

        [SerializeField, Tooltip("Leave it empty to play alone.")]
        private string ticket = "";
        [SerializeField]
        private Mesh mesh = null!;
        [SerializeField, Tooltip("One for each team, and the last for all else. Enable GPU instancing in each.")]
        private Material[] materials = Array.Empty<Material>();

        private readonly Matrix4x4[] batch = new Matrix4x4[BatchSize];

        /// <summary>Give it to your generated <c>GameEvents.Read</c>.</summary>
        public event Action<MatchEvent>? Happened;

        /// <summary>Give your commands to this.</summary>
        public Match? Match { get; private set; }

        /// <summary>Pick things in this.</summary>
        public Frame? Frame { get; private set; }

        private void OnEnable()
        {
            Match = new Match(new MatchOptions { Join = ticket.Length > 0 ? ticket : null });
            Frame = new Frame();
        }

        // Unity calls this before it reloads scripts too, so no match outlives its code.
        private void OnDisable()
        {
            Match?.Dispose();
            Frame?.Dispose();
            (Match, Frame) = (null, null);
        }

        private void Update()
        {
            if (Match is null || Frame is null)
            {
                return;
            }
            Match.TakeFrame(Frame);
            for (var team = 0; team < materials.Length; team++)
            {
                Draw(Frame, team);
            }
            while (Match?.PollEvent() is MatchEvent news)
            {
                Happened?.Invoke(news);
            }
        }

        private void Draw(Frame frame, int team)
        {
            var teams = frame.Teams;
            var count = 0;
            for (var row = 0; row < teams.Length; row++)
            {
                if (Math.Min(teams[row], materials.Length - 1) == team)
                {
                    var (place, size) = (frame.Places[row], frame.Sizes[row]);
                    var turn = Quaternion.Euler(0, frame.Facings[row] * Mathf.Rad2Deg, 0);
                    batch[count++] = Matrix4x4.TRS(new Vector3(place.X, 0.5f, -place.Y), turn, new Vector3(size.X, 1, size.Y));
                }
                if (count == BatchSize || (count > 0 && row == teams.Length - 1))
                {
                    Graphics.DrawMeshInstanced(mesh, 0, materials[team], batch, count);
                    count = 0;
                }
            }
        }
    }
}
