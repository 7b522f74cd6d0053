using System.IO;
using System.IO.Compression;
using System.Linq;
using Mockingbird.Core;
using Mockingbird.Editor;
using UnityEditor;
using UnityEditor.Build;
using UnityEditor.Build.Reporting;
using UnityEngine;
using static Mockingbird.Tests.Runner;
using static Mockingbird.Tests.Scene;

namespace Mockingbird.Tests
{
    static class EditorTests
    {
        static readonly MockingbirdSettings Settings = MockingbirdSettings.instance;

        static byte[] macHeader = { 0xcf, 0xfa, 0xed, 0xfe, 0x0c, 0, 0, 1 };

        static string Shell(string script) => new Launcher("sh").Run("-ec", script);

        /// <summary>Laid out as a frozen build is. On Linux its executable is echo; elsewhere, only its first bytes.</summary>
        static string Frozen(Platform platform)
        {
            string folder = $"{platform} build/mockingbird";
            Directory.CreateDirectory($"{folder}/_internal");
            File.WriteAllText($"{folder}/_internal/library", "code");
            if (platform == Platform.Windows) File.WriteAllText($"{folder}/mockingbird.exe", "MZ");
            else Shell($"ln -s library '{folder}/_internal/link'");
            if (platform == Platform.MacOS) File.WriteAllBytes($"{folder}/mockingbird", new byte[] { 0xcf, 0xfa, 0xed, 0xfe });
            if (platform == Platform.Linux) File.Copy("/bin/echo", $"{folder}/mockingbird");
            return folder;
        }

        /// <summary>A virtual environment whose mockingbird is the real program.</summary>
        static string PipInstalled()
        {
            Directory.CreateDirectory("venv/bin");
            File.WriteAllText("venv/bin/mockingbird", $"#!/bin/sh\nexec {Launcher.CommandLine(RealCommand, false)} \"$@\"\n");
            return "venv";
        }

        static void Build(BuildTarget target, string output, string data)
        {
            var report = new BuildReport { summary = new BuildSummary { platform = target, outputPath = output } };
            new BuildStep().OnPreprocessBuild(report);
            Directory.CreateDirectory(data);
            if (data.Contains(".app/")) File.WriteAllBytes($"{Directory.CreateDirectory($"{data}/../../MacOS").FullName}/Sky", macHeader);
            new BuildStep().OnPostprocessBuild(report);
        }

        static string Refusal(BuildTarget target) =>
            Throws<BuildFailedException>(() => Build(target, "Game.x86_64", "Game_Data")).Message;

        [Test] public static void EachPlatformsBuildGetsItsOwnProgramWithRunBitsAndLinks()
        {
            Shell($"tar -czf mockingbird-linux.tar.gz -C '{Frozen(Platform.Linux)}/..' mockingbird");
            ZipFile.CreateFromDirectory(Frozen(Platform.Windows), "Windows.ZIP", CompressionLevel.Fastest, true);
            (Settings.program, Settings.windows) = ("mockingbird-linux.tar.gz", "\"Windows.ZIP\" ");
            Settings.macOS = Frozen(Platform.MacOS);

            Build(BuildTarget.StandaloneWindows64, "win/Sky 1.5.exe", "win/Sky 1.5_Data");
            Equal("MZ", File.ReadAllText("win/Sky 1.5_Data/StreamingAssets/mockingbird-program/mockingbird.exe"));
            Build(BuildTarget.StandaloneOSX, "Sky.app", "Sky.app/Contents/Resources/Data");
            Shell("cd Sky.app/Contents/Resources/Data/StreamingAssets/mockingbird-program; test -x mockingbird; test -L _internal/link");
            Directory.CreateDirectory("Île/Sky_Data/StreamingAssets/mockingbird-program/left over");
            Build(BuildTarget.StandaloneLinux64, "Île/Sky.x86_64", "Île/Sky_Data");
            Equal("_internal\nmockingbird\n", Shell("cd Île/Sky_Data/StreamingAssets/*; test -x mockingbird; ls"));

            Application.streamingAssetsPath = Path.GetFullPath("Île/Sky_Data/StreamingAssets");
            Equal("found\n", Bridge.FindProgram().Run("found"));
        }

        [Test] public static void TheCopyThatAWindowsEditorMakesIsWhole()
        {
            Installation.CopyFiles(Frozen(Platform.Windows), "copy");
            Equal("", Shell("diff -r 'Windows build/mockingbird' copy"));
        }

        [Test] public static void ABuildThatCouldNotWorkFailsWithAdvice()
        {
            Settings.program = "nowhere";
            Mentions("no program at nowhere", Refusal(BuildTarget.StandaloneLinux64));
            File.WriteAllText(Settings.program = "torn.tar.gz", "half a download");
            Mentions("Download it again", Refusal(BuildTarget.StandaloneLinux64));
            File.WriteAllText(Settings.program = "torn.zip", "half a download");
            Mentions("Download it again", Refusal(BuildTarget.StandaloneWindows64));
            using (ZipArchive zip = ZipFile.Open(Settings.program = "stray.zip", ZipArchiveMode.Create)) zip.CreateEntry("../stray");
            Mentions("lies outside", Refusal(BuildTarget.StandaloneWindows64));
            Settings.program = PipInstalled();
            Mentions("needs Python", Refusal(BuildTarget.StandaloneLinux64));
            Settings.program = Frozen(Platform.MacOS);
            Mentions("is for MacOS", Refusal(BuildTarget.StandaloneWindows64));
            Mentions("Xcode", Refusal(BuildTarget.StandaloneOSX));
        }

        [Test] public static void ABuildThatNeedsNoProgramNeverFails()
        {
            Build(BuildTarget.StandaloneLinux64, "Game.x86_64", "Game_Data");
            Mentions("no program is chosen", Debug.Warnings.Single());
            (Settings.program, Settings.shipOnLinux) = ("nowhere", false);
            Build(BuildTarget.WebGL, "web", "web");
            Build(BuildTarget.StandaloneLinux64, "Game.x86_64", "Game_Data");
            Mentions("turn off shipping", Refusal(BuildTarget.StandaloneWindows64));
            Settings.shipWithGame = false;
            Build(BuildTarget.StandaloneWindows64, "Game.exe", "Game_Data");
            Equal((1, ""), (Debug.Warnings.Count, Shell("find web Game_Data -mindepth 1")));
        }

        [Test] public static void AMacAppIsFoundWithoutItsEndingAndOneForIntelIsWarnedOf()
        {
            Settings.program = Frozen(Platform.MacOS);
            Build(BuildTarget.StandaloneOSX, "Sky", "Sky.app/Contents/Resources/Data");
            Shell("test -x Sky.app/Contents/Resources/Data/StreamingAssets/mockingbird-program/mockingbird");
            NoErrors();
            macHeader = new byte[] { 0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, 2 };
            Build(BuildTarget.StandaloneOSX, "Sky.app", "Sky.app/Contents/Resources/Data");
            Mentions("Intel Macs", Debug.Warnings.Single());
        }

        [Test] public static void AnArchiveIsUnpackedOnceAndAgainWhenItChanges()
        {
            string pack = $"tar -czf a.tar.gz -C '{Frozen(Platform.Linux)}/..' mockingbird";
            Shell(pack);
            string first = Installation.Find("a.tar.gz", "cache").Executable;
            File.WriteAllText(first + ".mark", "");
            Check(File.Exists(Installation.Find("a.tar.gz", "cache").Executable + ".mark"), "it was unpacked twice");
            Shell(pack + "; touch -d 2020-01-01 a.tar.gz");
            Check(Installation.Find("a.tar.gz", "cache").Executable != first && !File.Exists(first), "the old one was kept");
        }

        [Test] public static void TheSettingsPageStoresAndChecksTheProgram()
        {
            var page = (SettingsProvider)Invoke<SettingsProviderAttribute>(typeof(Installation).Assembly).Single();
            string Verdict(string chosen, MessageType expected)
            {
                EditorUtility.Chosen = Path.GetFullPath(chosen);
                foreach (string button in new[] { "Browse", "Check" })
                {
                    GUILayout.Clicked = button;
                    Throws<ExitGUIException>(() => page.guiHandler(""));
                }
                page.guiHandler("");
                Check(EditorGUILayout.Help.type == expected, EditorGUILayout.Help.text);
                return EditorGUILayout.Help.text;
            }
            Mentions("works in Play mode", Verdict($"{PipInstalled()}/bin/mockingbird", MessageType.Info));
            Equal(("venv/bin/mockingbird", 1), (Settings.program, Settings.Saves));
            Mentions("this Editor runs on Linux", Verdict(Frozen(Platform.Windows), MessageType.Error));
            Mentions("wrong_program", Verdict(Frozen(Platform.Linux), MessageType.Error));
        }

        [Test] public static void PlayModeLaunchesTheSettingAndAReloadEndsIt()
        {
            Invoke<InitializeOnLoadMethodAttribute>(typeof(Installation).Assembly);
            Settings.program = PipInstalled();
            PilotService service = Served(FlightCourse(null));
            New<Glider>().gameObject.AddComponent<Pilot>();
            Until(() => service.LastProblem != null, StandIns.Loop.Frame);
            Equal("no_model", service.LastProblem.Code);

            var flock = new Flock(Mock, Flight, "model");
            Until(AnyChildLives);
            AssemblyReloadEvents.Reload();
            Finish(flock);
            Check(!AnyChildLives(), "a child outlived the reload");
        }
    }
}
