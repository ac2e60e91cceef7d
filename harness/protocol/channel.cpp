#include "harness/protocol/channel.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cmath>
#include <cstring>

namespace layoutfuzz {
namespace {

constexpr std::size_t kMaxDescriptors = 4;

struct Envelope {
  Envelope(void* data, std::size_t size) : piece{data, size} {
    header.msg_iov = &piece;
    header.msg_iovlen = 1;
    header.msg_control = control.data();
    header.msg_controllen = control.size();
  }

  iovec piece;
  msghdr header{};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(kMaxDescriptors * sizeof(int))> control{};
};

bool receive_exactly(int socket, void* data, std::size_t size,
                     std::vector<FileDescriptor>* descriptors) {
  for (std::size_t done = 0; done < size;) {
    Envelope envelope(static_cast<char*>(data) + done, size - done);
    const ssize_t count = recvmsg(socket, &envelope.header, MSG_CMSG_CLOEXEC);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    done += count;
    const cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
    for (std::size_t at = 0;
         descriptors != nullptr && rights != nullptr && CMSG_LEN(at) < rights->cmsg_len;
         at += sizeof(int)) {
      int number = 0;
      std::memcpy(&number, CMSG_DATA(rights) + at, sizeof number);
      descriptors->emplace_back(number);
    }
  }
  return true;
}

}  // namespace

std::pair<Channel, FileDescriptor> Channel::pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw CannotTest(std::string("cannot open a socket: ") + std::strerror(errno));
  }
  return {Channel(FileDescriptor(ends[0])), FileDescriptor(ends[1])};
}

bool Channel::send(const Json& message, const std::vector<int>& descriptors) const {
  std::string frame = dump_json(message);
  const auto length = static_cast<std::uint32_t>(frame.size());
  frame.insert(0, reinterpret_cast<const char*>(&length), sizeof length);
  for (std::size_t done = 0; done < frame.size();) {
    Envelope envelope(frame.data() + done, frame.size() - done);
    const std::size_t bytes = done == 0 ? descriptors.size() * sizeof(int) : 0;
    if (bytes != 0) {
      cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
      rights->cmsg_level = SOL_SOCKET;
      rights->cmsg_type = SCM_RIGHTS;
      rights->cmsg_len = CMSG_LEN(bytes);
      std::memcpy(CMSG_DATA(rights), descriptors.data(), bytes);
    }
    envelope.header.msg_controllen = bytes == 0 ? 0 : CMSG_SPACE(bytes);
    const ssize_t count = sendmsg(socket(), &envelope.header, MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    done += std::max<ssize_t>(count, 0);
  }
  return true;
}

std::optional<Json> Channel::receive(std::vector<FileDescriptor>* descriptors) const {
  std::uint32_t length = 0;
  if (!receive_exactly(socket(), &length, sizeof length, descriptors)) return std::nullopt;
  std::string text(length, '\0');
  if (!receive_exactly(socket(), text.data(), length, nullptr)) return std::nullopt;
  Json message = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (message.is_discarded()) return std::nullopt;  // Its sender's memory is corrupt.
  return message;
}

bool Channel::is_ready_within(double seconds) const {
  pollfd watched{socket(), POLLIN, 0};
  return poll(&watched, 1, static_cast<int>(std::ceil(seconds * 1000))) > 0;
}

Json error_reply(const std::exception& error) {
  return {{"error", error.what()},
          {"is_input_error", dynamic_cast<const InputError*>(&error) != nullptr}};
}

void throw_if_error(const Json& reply) {
  if (!reply.contains("error")) return;
  if (reply.value("is_input_error", false)) throw InputError(reply["error"].get<std::string>());
  throw CannotTest(reply["error"].get<std::string>());
}

}  // namespace layoutfuzz
