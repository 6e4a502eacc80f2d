// The few parts of Unity that the sample uses, so that it compiles and runs on plain Mono.
using System;
using System.Reflection;
using System.Threading;

namespace UnityEngine
{
    public struct Vector3
    {
        public float x, y, z;

        public Vector3(float x, float y, float z) { this.x = x; this.y = y; this.z = z; }
    }

    public sealed class Transform
    {
        public Vector3 position { get; set; }
    }

    public class MonoBehaviour
    {
        public Transform transform { get; } = new Transform();
    }

    public sealed class TooltipAttribute : Attribute
    {
        public TooltipAttribute(string tooltip) { }
    }

    public static class Application
    {
        public static bool runInBackground { get; set; }
    }

    public static class Random
    {
        public static float Range(float min, float max) => (min + max) / 2;
    }

    public static class Debug
    {
        public static void Log(object message) => Console.WriteLine(message);
        public static void LogError(object message) => throw new InvalidOperationException(message.ToString());
    }

    static class Player
    {
        // Runs frames until the component has carried its object well up and toward centre field.
        public static void Run(MonoBehaviour component)
        {
            Send(component, "OnEnable");
            while (component.transform.position.y < 10 || component.transform.position.z < 30)
            {
                // The window has no focus, as when its player is looking at the watch page.
                if (!Application.runInBackground) throw new InvalidOperationException("Unity would pause here");
                Send(component, "Update");
                Thread.Sleep(16);
            }
            Send(component, "OnDisable");
        }

        static void Send(MonoBehaviour component, string message) =>
            component.GetType().GetMethod(message, BindingFlags.NonPublic | BindingFlags.Instance).Invoke(component, null);
    }
}
