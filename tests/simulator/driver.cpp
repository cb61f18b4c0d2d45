// The calls that the engine makes by address. A kernel's handle is its entry in threads.h.
#include <mutex>

typedef void Entry(unsigned blocks, unsigned splits, unsigned threads, void** arguments);

extern "C" {
int status;  // what every call answers: a test sets it to stand for a crash
int launched_in;  // the context of the last launch
int is_stalled;  // launches are accepted, and never run
}

// Each thread's stack of contexts, at the bottom of which is none.
static thread_local void* contexts[256];
static thread_local int top;

extern "C" int cuLaunchKernel(Entry* entry, unsigned blocks, unsigned splits, unsigned, unsigned threads,
                              unsigned, unsigned, unsigned, void*, void** arguments, void**) {
  static std::mutex one_at_a_time;
  const std::lock_guard<std::mutex> guard(one_at_a_time);
  launched_in = (long)contexts[top];
  if (!is_stalled && !status) entry(blocks, splits, threads, arguments);
  return is_stalled ? 0 : status;
}

extern "C" int cuCtxGetCurrent(void** context) { *context = contexts[top]; return 0; }
extern "C" int cuCtxSetCurrent(void* context) { contexts[top] = context; return 0; }
extern "C" int cuCtxPushCurrent(void* context) { contexts[++top] = context; return 0; }
extern "C" int cuCtxPopCurrent(void** context) { *context = contexts[top--]; return 0; }
extern "C" int cuStreamQuery(void*) { return status ? status : is_stalled ? 600 : 0; }
