using System;
using System.IO;
using System.Linq;
using Mockingbird.Editor;
using StandIns;
using UnityEditor.AssetImporters;
using UnityEngine;
using static Mockingbird.Tests.Runner;
using static Mockingbird.Tests.Scene;

namespace Mockingbird.Tests
{
    /// <summary>A Monoplane that moves in its own FixedUpdate.</summary>
    sealed class Flyer : MonoBehaviour, IPlane
    {
        public readonly Monoplane Model = new Monoplane(default);
        public int Ticks, Steered;
        FlightControls held;

        public PlaneState State => new PlaneState(
            new Vector3(Model.Position), new Quaternion(Model.Rotation), new Vector3(Model.Velocity), new Vector3(Model.Spin));

        public FlightControls Controls { get => held; set => (held, Steered) = (value, Steered + 1); }

        void FixedUpdate()
        {
            (Model.Controls[0], Model.Controls[1], Model.Controls[2], Model.Controls[3]) = (held.thrust, held.pitch, held.roll, held.yaw);
            Model.Advance();
            Ticks++;
        }
    }

    /// <summary>The components, with pilots that fly inside the game.</summary>
    static class AssetTests
    {
        public static Pilot Flier(PilotAsset asset)
        {
            Pilot pilot = New<Flyer>().gameObject.AddComponent<Pilot>();
            pilot.asset = asset;
            return pilot;
        }

        static PilotAsset Import(string path)
        {
            var context = new AssetImportContext { assetPath = path };
            new PilotImporter().OnImportAsset(context);
            return (PilotAsset)context.mainObject;
        }

        static PilotService Service()
        {
            PilotService service = FlightCourse(null).gameObject.AddComponent<PilotService>();
            (service.GetComponent<Course>().speedScale, Bridge.FindProgram) = (60, () => throw new Exception("it wanted the program"));
            return service;
        }

        [Test] public static void AnImportedPilotFliesWithNoFileAndAnswersEveryTickOfUnevenFrames()
        {
            File.Copy(InGameTests.Newest, "Sam.pilot");
            PilotAsset asset = Import("Sam.pilot");
            File.Delete("Sam.pilot");
            (PilotService service, Flyer flyer) = (Service(), Flier(asset).GetComponent<Flyer>());
            for (int frame = 0; flyer.Ticks < 2500; frame++)
            {
                Loop.Frame(new[] { 0.004f, 0.007f, 0.3f, 0.019f }[frame % 4]);
                Check(service.TicksBehind <= 1, "a tick went unanswered");
                Check(flyer.Model.OffTheLap < 30, "it strayed");
            }
            Equal(("Sam", flyer.Ticks - 1), (asset.name, flyer.Steered));
            Check(flyer.Model.Travelled > 6 && !Directory.Exists(Application.persistentDataPath), "it dawdled, or wrote a file");
            NoErrors();
        }

        [Test] public static void ABadFileIsRefusedByTheImporterOrOnceInPlayAndStopsNoOtherPilot()
        {
            File.WriteAllText("Notes.pilot", "not one");
            Check(Import("Notes.pilot") == null && Import(Stored("recovery/000003.pilot")) == null, "one was imported");
            Mentions("Notes.pilot is damaged", Debug.Errors[0]);
            Mentions("Train it again", Debug.Errors[1]);

            PilotService service = Service();
            Pilot[] pilots = { Flier(PilotAsset.From(new byte[9], "Download")), Flier(null), Flier(Import(InGameTests.Newest)) };
            Frames(5);
            Same(new[] { false, false, true }, pilots.Select(pilot => pilot.HasControls));
            Equal(2, Debug.Warnings.Count);
            Mentions("Download is damaged", Debug.Warnings[0]);
            Mentions("no_model", Debug.Warnings[1]);
        }

        [Test] public static void TheLearnedLineIsDrawnAroundTheCoursesCentre()
        {
            PilotService service = Service();
            (service.source, service.shippedFolder) = (PilotSource.Shipped, InGameTests.Newest);
            service.GetComponent<Course>().centre = new Vector3(5000, 0, 0);
            Frames(1);
            Loop.Message(service, "OnDrawGizmos")();
            float[] ends = Gizmos.Drawn.SelectMany(line => line.Split(" to ")).Select(float.Parse).ToArray();
            Check(Gizmos.Drawn.Count > 300, "too little was drawn");
            Check(Math.Abs(ends.Min() - 5000 + Monoplane.Radius) < 30 && Math.Abs(ends.Max() - 5000 - Monoplane.Radius) < 30,
                $"it runs from {ends.Min()} to {ends.Max()}");
        }
    }
}
