using System;
using System.IO;
using System.Linq;
using System.Reflection;
using Mockingbird.Core;
using StandIns;
using UnityEngine;
using static Mockingbird.Tests.Runner;

namespace Mockingbird.Tests
{
    /// <summary>A plane with no Rigidbody, which reads its stick and moves in its own FixedUpdate.</summary>
    sealed class Glider : MonoBehaviour, IPlane, IFeatures
    {
        public int Ticks;

        public PlaneState State => new PlaneState(new Vector3(500 * (Ticks % 54), 0, 0), Quaternion.identity, default, default);

        public FlightControls Controls { get; set; }

        public void Observe(Span<float> features) => features[0] = 7;

        void FixedUpdate()
        {
            if (!(TryGetComponent(out Pilot pilot) && pilot.IsFlying)) Controls = new FlightControls(0, Ticks / 100f, 0, 0);
            if (Controls.roll < 0 && Ticks < 40) Controls = new FlightControls(0, 0, -0.25f, 0); // the game has the last word
            Ticks++;
        }
    }

    /// <summary>A game that is not about flying: push a puck towards the middle of a line.</summary>
    sealed class Puck : MonoBehaviour, IAgent
    {
        public float Place, Push;

        public void Observe(Span<float> features) => features[0] = Place;

        public void GetControls(Span<float> controls) => controls[0] = Push;

        public void SetControls(Span<float> controls) => Push = controls[0];
    }

    static class Scene
    {
        public static void Play(Launcher program)
        {
            Application.persistentDataPath = Path.GetFullPath("Zoë's saves");
            Application.streamingAssetsPath = Path.GetFullPath("StreamingAssets");
            Invoke<RuntimeInitializeOnLoadMethodAttribute>(typeof(Bridge).Assembly);
            if (program != null) Bridge.FindProgram = () => program;
        }

        public static object[] Invoke<TMark>(Assembly assembly) where TMark : Attribute =>
            Loop.MarkedWith<TMark>(assembly).Select(method => method.Invoke(null, null)).ToArray();

        public static T New<T>() where T : Component => new GameObject(typeof(T).Name).AddComponent<T>();

        public static Course FlightCourse(Launcher program)
        {
            Play(program);
            Course course = New<Course>();
            course.distanceScale = 500;
            return course;
        }

        public static Course PuckCourse(Launcher program)
        {
            Course course = FlightCourse(program);
            (course.flightGame, course.features) = (false, new[] { new Feature("place", -1, 1, 20) });
            course.controls = new[] { new Control("push", -1, 1) };
            return course;
        }

        public static PilotService Served(Course course)
        {
            PilotService service = course.gameObject.AddComponent<PilotService>();
            service.useProgram = true;
            return service;
        }

        public static void Frames(int count)
        {
            for (int frame = 0; frame < count; frame++) Loop.Frame();
        }

        /// <summary>A frame that is long enough for the service to answer in.</summary>
        public static void AnsweredFrame(PilotService service)
        {
            Loop.Frame();
            if (FlockOf(service) is Flock flock) AwaitAnswer(flock);
        }

        public static void NoErrors() => Same(Array.Empty<string>(), Debug.Errors.Concat(Debug.Warnings));

        static readonly FieldInfo FlockField = typeof(PilotService).GetField("flock", BindingFlags.NonPublic | BindingFlags.Instance);

        static Flock FlockOf(PilotService service) => (Flock)FlockField.GetValue(service);
    }
}
