using System;
using System.IO;
using System.Linq;
using Mockingbird.Core;
using UnityEditor;
using UnityEditor.Build;
using UnityEditor.Build.Reporting;
using UnityEngine;

namespace Mockingbird.Editor
{
    /// <summary>
    /// Puts the target platform's frozen build in the player's StreamingAssets. It copies after the build, because
    /// Unity's own copying would import thousands of files and drop their run bits and links.
    /// </summary>
    internal sealed class BuildStep : IPreprocessBuildWithReport, IPostprocessBuildWithReport
    {
        const string OrLeaveOut = "To build without it, turn off shipping in Project Settings > Mockingbird.";

        /// <summary>Early, so that a step of the game's own that signs or uploads the player finds it whole.</summary>
        public int callbackOrder => -100;

        /// <summary>Fails before the long part of the build, if it is going to.</summary>
        public void OnPreprocessBuild(BuildReport report) => Step(report, platform =>
        {
            if (Choose(platform) != null) return;
            Debug.LogWarning("Mockingbird: no program is chosen, so this build can record and fly, but cannot train. " +
                             "Choose one in Project Settings > Mockingbird, or turn off shipping there.", null);
        });

        public void OnPostprocessBuild(BuildReport report) => Step(report, platform =>
        {
            if (Choose(platform) is not Installation program) return;
            string player = Path.GetFullPath(report.summary.outputPath);
            // Unity adds .app to a scripted build's path that lacks it.
            if (platform == Platform.MacOS && Directory.Exists($"{player}.app")) player += ".app";
            string data = platform == Platform.MacOS
                ? Path.Combine(player, "Contents", "Resources", "Data")
                : Path.ChangeExtension(player, null) + "_Data";
            if (!Directory.Exists(data))
            {
                throw new Problem("no_player", $"There is no {data}. Build the player itself, not a project for " +
                    "Xcode or Visual Studio.");
            }
            program.CopyTo(Path.Combine(data, "StreamingAssets", Bridge.ProgramFolder));
            if (platform != Platform.MacOS) return;
            Debug.Log("Mockingbird: sign the app again before you share it, since it has gained files.");
            if (Directory.GetFiles(Path.Combine(player, "Contents", "MacOS")).All(IsForAppleSiliconAlone)) return;
            Debug.LogWarning("Mockingbird: this app also runs on Intel Macs, which cannot train. Players " +
                             "there are told so. To leave them out, build for Apple silicon alone.", null);
        });

        static bool IsForAppleSiliconAlone(string executable)
        {
            using var file = new BinaryReader(File.OpenRead(executable));
            return file.ReadBytes(5).SequenceEqual(new byte[] { 0xcf, 0xfa, 0xed, 0xfe, 0x0c }); // 64-bit Mach-O, Arm
        }

        /// <summary>Null if no program has been chosen, as in a fresh install.</summary>
        static Installation Choose(Platform platform)
        {
            string setting = MockingbirdSettings.instance.ForBuild(platform);
            if (string.IsNullOrWhiteSpace(setting)) return null;
            Installation program = Installation.Find(setting, MockingbirdSettings.Cache);
            if (program.FrozenFor == platform) return program;
            string kind = program.FrozenFor == null
                ? "needs Python, which players lack"
                : $"is for {program.FrozenFor}";
            throw Installation.Unusable(
                $"This build needs the frozen program for {platform}, but {program.Executable} {kind}.");
        }

        /// <summary>
        /// Only BuildFailedException stops a build. Unity logs any other, and ships the game without AI.
        /// </summary>
        static void Step(BuildReport report, Action<Platform> step)
        {
            Platform? platform = report.summary.platform switch
            {
                BuildTarget.StandaloneWindows or BuildTarget.StandaloneWindows64 => Platform.Windows,
                BuildTarget.StandaloneOSX => Platform.MacOS,
                BuildTarget.StandaloneLinux64 => Platform.Linux,
                _ => (Platform?)null, // nothing can be launched there
            };
            if (platform == null || !MockingbirdSettings.instance.ShipsOn(platform.Value)) return;
            try
            {
                step(platform.Value);
            }
            catch (Exception error) when (error is Problem or IOException or UnauthorizedAccessException)
            {
                string details = (error as Problem)?.Details;
                throw new BuildFailedException($"Mockingbird: {error.Message} {details} {OrLeaveOut}");
            }
        }
    }
}
