/*
 * A relay that plants known faults: relay DEVICE DEVICE DELAY_US FAULTS SECONDS
 *
 * Every frame is delayed. With FAULTS 1, of each 100 measured frames of a
 * stream, number 10 is dropped, 30 and 31 are sent twice, and 50, 60 and 70
 * each follow the frame after them. It shares no code with the tester.
 */
#include <arpa/inet.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#define QUEUE 4096
#define WAKING_NS 30000 /* spent spinning, so that the time to wake up is not added to the delay */
#define SECOND 1000000000LL

struct frame {
	int64_t due_ns;
	int out;
	ssize_t length;
	uint8_t data[1600];
};

static struct frame queue[QUEUE], held[2];
static unsigned int head, tail;
static int sockets[2];

static void
check(int ok, const char *what)
{
	if (!ok) {
		perror(what);
		exit(1);
	}
}

static int64_t
now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

static int
open_port(const char *device)
{
	struct sockaddr_ll address = { .sll_family = AF_PACKET, .sll_protocol = htons(ETH_P_ALL),
				       .sll_ifindex = (int)if_nametoindex(device) };
	int fd = socket(AF_PACKET, SOCK_RAW, 0), on = 1, room = 8 << 20;

	check(fd >= 0 && address.sll_ifindex != 0, device);
	check(setsockopt(fd, SOL_PACKET, PACKET_IGNORE_OUTGOING, &on, sizeof(on)) == 0, device);
	check(setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof(room)) == 0, device);
	check(bind(fd, (struct sockaddr *)&address, sizeof(address)) == 0, device);
	return fd;
}

/* The sequence number modulo 100, or -1 for ARP and warm-up frames. */
static int
position(const struct frame *frame)
{
	const uint8_t *signature = frame->data + frame->length - 18;
	uint64_t sequence = 0;

	if (frame->length < 60 || frame->data[13] != 0x00 || signature[3] & 0x80)
		return -1;
	for (int i = 4; i < 10; i++)
		sequence = sequence << 8 | signature[i];
	return (int)(sequence % 100);
}

static void
enqueue(const struct frame *frame)
{
	check(tail - head < QUEUE, "the queue is full");
	queue[tail++ % QUEUE] = *frame;
}

static void
take(int from, int64_t delay_ns, int faults)
{
	struct frame frame = { .due_ns = now_ns() + delay_ns, .out = sockets[!from] };

	frame.length = recv(sockets[from], frame.data, sizeof(frame.data), 0);
	check(frame.length > 0, "recv");

	int at = faults ? position(&frame) : -1;

	if (at == 50 || at == 60 || at == 70)
		held[from] = frame;
	else if (at != 10)
		enqueue(&frame);
	if (at == 30 || at == 31)
		enqueue(&frame);
	if (at == 51 || at == 61 || at == 71)
		enqueue(&held[from]);
}

int
main(int argc, char **argv)
{
	check(argc == 6, "usage");
	prctl(PR_SET_TIMERSLACK, 1);
	alarm((unsigned int)atoi(argv[5]));
	sockets[0] = open_port(argv[1]);
	sockets[1] = open_port(argv[2]);
	for (;;) {
		struct pollfd ready[2] = { { sockets[0], POLLIN, 0 }, { sockets[1], POLLIN, 0 } };

		for (; head != tail && queue[head % QUEUE].due_ns <= now_ns(); head++) {
			const struct frame *frame = &queue[head % QUEUE];

			check(send(frame->out, frame->data, (size_t)frame->length, 0) == frame->length, "send");
		}

		int64_t wait_ns = head == tail ? SECOND / 10 : queue[head % QUEUE].due_ns - now_ns() - WAKING_NS;

		ppoll(ready, 2, &(struct timespec){ .tv_nsec = wait_ns > 0 ? wait_ns : 0 }, NULL);
		for (int i = 0; i < 2; i++)
			if (ready[i].revents)
				take(i, atoll(argv[3]) * 1000, atoi(argv[4]));
	}
}
