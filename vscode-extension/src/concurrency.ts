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

const DOUBLE_CLICK_MILLISECONDS = 500;

/** Skips a job while another with the same key runs, or if that one began a double click ago. */
export function singleFlight(): (key: string, job: () => unknown) => Promise<void> {
  const busyUntil = new Map<string, number>();
  return async (key, job) => {
    const start = Date.now();
    if (start < (busyUntil.get(key) ?? 0)) {
      return;
    }
    busyUntil.set(key, Number.POSITIVE_INFINITY);
    try {
      await job();
      busyUntil.set(key, start + DOUBLE_CLICK_MILLISECONDS);
    } catch (error) {
      busyUntil.delete(key);
      throw error;
    }
  };
}
