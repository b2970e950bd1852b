/**
 * Runs `job` one at a time. All calls made during a run share the one run that follows it, so each
 * call's promise is for a run that began after the call.
 */
export function coalesced(job: () => Promise<void>): () => Promise<void> {
  let last: Promise<void> = Promise.resolve();
  let isQueued = false;
  const run = () => {
    isQueued = false;
    return job();
  };
  return () => {
    if (!isQueued) {
      isQueued = true;
      last = last.then(run, run);
    }
    return last;
  };
}
