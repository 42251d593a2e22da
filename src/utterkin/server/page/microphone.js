// Browsers offer the microphone only on localhost and over HTTPS.
export const canRecord = Boolean(navigator.mediaDevices && window.MediaRecorder);

/** Starts recording. `file` resolves once `stop` is called or the microphone goes away. */
export async function record() {
  // These filters are made for calls, and change what a model listens to.
  const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  const stream = await navigator.mediaDevices.getUserMedia({ audio });
  const recorder = new MediaRecorder(stream);
  const file = new Promise((resolve) => {
    recorder.ondataavailable = ({ data }) => {
      stream.getTracks().forEach((track) => track.stop());
      resolve(new File([data], "Your recording", { type: data.type }));
    };
  });
  recorder.start();
  return { file, stop: () => recorder.stop() };
}
