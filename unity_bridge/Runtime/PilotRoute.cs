using System;
using System.Linq;
using Mockingbird.Core;
using UnityEngine;

namespace Mockingbird
{
    /// <summary>A course that the player need never have flown. Its children are its gates, in order.</summary>
    [AddComponentMenu("Mockingbird/Pilot Route"), DisallowMultipleComponent]
    public sealed class PilotRoute : MonoBehaviour
    {
        const float GizmoRadius = 2;

        [Tooltip("On: the last gate leads to the first. Off: pilots stop after the last, or circle if they cannot.")]
        public bool closed = true;

        [Tooltip("How far from a gate a vehicle may go to keep clear: one number for all gates, or one for each. " +
                 "If empty, the Pilot Service's.")]
        public float[] room = Array.Empty<float>();

        Route route;
        [NonSerialized] Course builtFor;

        /// <summary>The gates, from 0, whose corners are too tight for the vehicle. Their gizmos are red.</summary>
        public int[] TightGates { get; private set; } = Array.Empty<int>();

        /// <summary>The gates are read on first use. Call this after you move them, or change a field.</summary>
        public void Rebuild() => builtFor = null;

        /// <summary>Null, after an error in the Console, if the gates make no route.</summary>
        internal Route On(Course course)
        {
            if (builtFor != course) Build(course);
            return route;
        }

        void Build(Course course)
        {
            (builtFor, route, TightGates) = (course, null, Array.Empty<int>());
            int[] gates = Enumerable.Range(0, transform.childCount).ToArray();
            try
            {
                route = new Route(gates.Select(gate => course.Place(Gate(gate))).ToArray(), closed,
                    room.Length == 1 ? gates.Select(_ => room[0]).ToArray() : room);
            }
            catch (Problem problem)
            {
                Debug.LogError($"Mockingbird: \"{name}\": {problem.Details}", this);
            }
        }

        internal void Warn(Route about, int[] tight, string message)
        {
            if (about != route || TightGates.SequenceEqual(tight)) return;
            TightGates = tight;
            Debug.LogWarning($"Mockingbird: \"{name}\": {message}", this);
        }

        Vector3 Gate(int index) => transform.GetChild(index).position;

        void OnDisable() => Rebuild(); // with scene reloading off, the next Play would otherwise miss edits

        void OnDrawGizmos()
        {
            for (int gate = 0, count = transform.childCount; gate < count; gate++)
            {
                Gizmos.color = TightGates.Contains(gate) ? new Color(1, 0, 0) : new Color(0, 1, 1);
                Gizmos.DrawWireSphere(Gate(gate), room.Length == 0 ? GizmoRadius : room[gate % room.Length]);
                if (closed || gate + 1 < count) Gizmos.DrawLine(Gate(gate), Gate((gate + 1) % count));
            }
        }
    }
}
