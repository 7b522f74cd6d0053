using System;
using Mockingbird.Core;
using UnityEngine;
using Numerics = System.Numerics;

namespace Mockingbird
{
    /// <summary>Tells the course's pilots where the ground is, for when they leave the player's routes.</summary>
    [AddComponentMenu("Mockingbird/Pilot Ground"), DisallowMultipleComponent, RequireComponent(typeof(Course))]
    public sealed class PilotGround : MonoBehaviour
    {
#if MOCKINGBIRD_TERRAIN
        [Tooltip("If empty, rays are cast down over the course, as far out as its distance scale.")]
        public Terrain terrain;
#endif

        [Tooltip("What the rays can hit. They pass through triggers, and anything with a Rigidbody.")]
        public LayerMask layers = ~0;

        [Tooltip("Heights along each side. A peak that is narrower than their spacing may be missed."), Range(2, 512)]
        public int resolution = 128;

        Ground ground;
        [NonSerialized] bool surveyed;

        /// <summary>The ground is surveyed on first use. Call this after it changes.</summary>
        public void Rebuild() => surveyed = false;

        /// <summary>Null, after an error in the Console, if none was found.</summary>
        internal Ground On(Course course)
        {
            if (!surveyed) ground = Survey(course);
            surveyed = true;
            return ground;
        }

        Ground Survey(Course course)
        {
#if MOCKINGBIRD_TERRAIN
            if (terrain != null)
            {
                Vector3 corner = terrain.GetPosition();
                return Survey(course, corner, terrain.terrainData.size, at => corner.y + terrain.SampleHeight(at));
            }
#endif
            float reach = course.distanceScale;
            return Survey(course, course.centre + new Vector3(-reach, reach, -reach),
                new Vector3(2 * reach, 0, 2 * reach), Drop);
        }

        Ground Survey(Course course, Vector3 corner, Vector3 size, Func<Vector3, float> heightUnder)
        {
            int count = Math.Clamp(resolution, 2, 512);
            var heights = new float[count, count];
            float lowest = float.PositiveInfinity;
            for (int index = 0; index < count * count; index++)
            {
                int x = index / count, z = index % count;
                Vector3 place = corner + new Vector3(size.x * x, 0, size.z * z) * (1f / (count - 1));
                if ((heights[x, z] = heightUnder(place) - course.centre.y) < lowest) lowest = heights[x, z];
            }
            if (float.IsInfinity(lowest))
            {
                Debug.LogError("Mockingbird: no ground was found. Give it colliders, or choose a Terrain.", this);
                return null;
            }
            for (int index = 0; index < count * count; index++)
            {
                ref float height = ref heights[index / count, index % count];
                if (float.IsNaN(height)) height = lowest;
            }
            Numerics.Vector3 low = course.Place(corner), high = course.Place(corner + size);
            return new Ground(heights, new Numerics.Vector2(low.X, low.Z), new Numerics.Vector2(high.X, high.Z));
        }

        /// <summary>The height of the first fixed thing below, or NaN.</summary>
        float Drop(Vector3 from)
        {
#if MOCKINGBIRD_PHYSICS
            // A ray does not hit a collider that it starts in, so one that starts just inside a vehicle passes it.
            const QueryTriggerInteraction solid = QueryTriggerInteraction.Ignore;
            for (int passed = 0; passed < 64; passed++)
            {
                if (!Physics.Raycast(from, Vector3.down, out RaycastHit hit, Mathf.Infinity, layers, solid)) break;
                if (hit.rigidbody == null) return hit.point.y;
                from = hit.point + Vector3.down * 0.05f;
            }
#endif
            return float.NaN;
        }

        void OnDisable() => Rebuild();
    }
}
