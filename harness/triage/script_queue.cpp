#include "harness/triage/script_queue.h"

namespace layoutfuzz {

ScriptQueue::ScriptQueue(ScriptRunner& scripts, int threads, Found found)
    : scripts_(scripts), found_(std::move(found)) {
  while (std::ssize(threads_) < threads) threads_.emplace_back([this] { work(); });
}

ScriptQueue::~ScriptQueue() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  changed_.notify_all();
}

void ScriptQueue::add(Reproducer finding, ScriptTask task) {
  const std::scoped_lock lock(mutex_);
  waiting_.emplace_back(std::move(finding), std::move(task));
  changed_.notify_one();
}

void ScriptQueue::work() {
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return is_closed_ || !waiting_.empty(); });
    if (waiting_.empty()) return;
    auto [finding, task] = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    add_script(scripts_, task, finding);
    if (finding.script) found_(finding);
  }
}

}  // namespace layoutfuzz
