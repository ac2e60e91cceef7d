// Messages between the supervisor and its processes: a 4-byte length, then that much JSON.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "support/file_descriptor.h"
#include "support/json.h"

namespace layoutfuzz {

// The descriptor at which the workers' parent finds its channel to the supervisor.
inline constexpr int kControlSocket = 3;

class Channel {
 public:
  Channel() = default;
  explicit Channel(FileDescriptor socket) : socket_(std::move(socket)) {}
  // One end, and the socket for the other.
  static std::pair<Channel, FileDescriptor> pair();

  // False when the other side is gone.
  bool send(const Json& message, const std::vector<int>& descriptors = {}) const;
  // Blocks. Nothing when the other side is gone.
  std::optional<Json> receive(std::vector<FileDescriptor>* descriptors = nullptr) const;
  // Whether receive() would not wait.
  bool is_ready_within(double seconds) const;

  int socket() const { return socket_.get(); }

 private:
  FileDescriptor socket_;
};

// An exception of the harness as a reply, and back.
Json error_reply(const std::exception& error);
void throw_if_error(const Json& reply);

}  // namespace layoutfuzz
