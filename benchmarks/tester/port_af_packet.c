/*
 * AF_PACKET back end. The kernel stamps each frame as the device hands it over
 * and stores it in a ring, so the time until we read it is not in its latency.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "card.h"
#include "frame.h"
#include "port.h"
#include "veth.h"
#include "waiter.h"

#define RING_SLOTS 8192
#define RING_BLOCK_BYTES (64 * 1024)
#define MAC_LOCAL_BIT 0x02
#define SLOT_BYTES_MIN 256
#define SLOT_HEADER_BYTES 128 /* at most; the kernel puts it before each frame */

struct port {
	int fd;
	int burst_fd; /* -1 where there is none */
	uint64_t damaged; /* frames of bursts that did not leave whole */
	const char *device;
	uint64_t card_drops; /* when they were last read */
	uint8_t *ring;
	unsigned int slot_bytes;
	unsigned int head; /* the oldest slot not yet given back */
	unsigned int lent; /* slots that the last receive() handed out */
	struct mmsghdr messages[SEND_BURST_MAX];
	struct iovec pieces[SEND_BURST_MAX];
	uint8_t outgoing[SEND_BURST_MAX][VLAN_TAG_BYTES + FRAME_SIZE_MAX];
};

static int64_t
realtime_ns(void)
{
	return read_clock_ns(CLOCK_REALTIME);
}

static bool
set_option(int fd, int level, int name, int value)
{
	return setsockopt(fd, level, name, &value, sizeof(value)) == 0;
}

/* Returns the step that failed, with errno set, or NULL. */
static const char *
attach(struct port *port, const struct port_options *options, uint8_t mac[MAC_BYTES])
{
	const char *device = options->device;
	const struct tpacket_req ring = {
		.tp_block_size = RING_BLOCK_BYTES,
		.tp_block_nr = RING_SLOTS * port->slot_bytes / RING_BLOCK_BYTES,
		.tp_frame_size = port->slot_bytes,
		.tp_frame_nr = RING_SLOTS,
	};
	const struct sockaddr_ll address = {
		.sll_family = AF_PACKET,
		.sll_protocol = htons(ETH_P_ALL),
		.sll_ifindex = (int)if_nametoindex(device),
	};
	const struct packet_mreq more_frames = {
		.mr_ifindex = address.sll_ifindex,
		.mr_type = options->tagged ? PACKET_MR_PROMISC : PACKET_MR_ALLMULTI,
	};
	struct ifreq request = { 0 };

	if (address.sll_ifindex == 0)
		return "find the interface";
	/* Protocol 0 receives nothing until bind() has chosen the interface. */
	port->fd = socket(AF_PACKET, SOCK_RAW | SOCK_NONBLOCK, 0);
	if (port->fd < 0)
		return "open a packet socket (it needs CAP_NET_RAW)";
	strncpy(request.ifr_name, device, IFNAMSIZ - 1);
	if (ioctl(port->fd, SIOCGIFHWADDR, &request) != 0)
		return "read the MAC address";
	memcpy(mac, request.ifr_hwaddr.sa_data, MAC_BYTES);
	if (!set_option(port->fd, SOL_PACKET, PACKET_VERSION, TPACKET_V2) ||
	    !set_option(port->fd, SOL_PACKET, PACKET_IGNORE_OUTGOING, 1) ||
	    !set_option(port->fd, SOL_PACKET, PACKET_QDISC_BYPASS, 1) ||
	    !set_option(port->fd, SOL_SOCKET, SO_TIMESTAMPNS, 1) ||
	    setsockopt(port->fd, SOL_PACKET, PACKET_RX_RING, &ring, sizeof(ring)) != 0)
		return "configure the packet socket";
	port->ring = mmap(NULL, RING_SLOTS * port->slot_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, port->fd, 0);
	if (port->ring == MAP_FAILED)
		return "map the receive ring";
	if (bind(port->fd, (const struct sockaddr *)&address, sizeof(address)) != 0)
		return "bind to the interface";
	/* Cards filter out the VLANs and the groups that the kernel has no use for. This ends with the socket. */
	if ((options->tagged || options->multicast) &&
	    setsockopt(port->fd, SOL_PACKET, PACKET_ADD_MEMBERSHIP, &more_frames, sizeof(more_frames)) != 0)
		return "turn the card's filter off";
	port->device = device;
	port->card_drops = card_drops(port->fd, device);
	if (veth_is_behind(port->fd, device)) {
		/* With the interface's own address, the host would also try to route every frame. */
		mac[0] |= MAC_LOCAL_BIT;
		mac[1] ^= 0xff;
		if (!options->tagged)
			port->burst_fd = veth_open_for_bursts(device);
	}
	return NULL;
}

static void
port_close(struct port *port)
{
	if (port->ring != MAP_FAILED)
		munmap(port->ring, RING_SLOTS * port->slot_bytes);
	if (port->fd >= 0)
		close(port->fd);
	if (port->burst_fd >= 0)
		close(port->burst_fd);
	free(port);
}

static struct port *
port_open(const struct port_options *options, uint8_t mac[MAC_BYTES])
{
	const char *device = options->device;
	struct port *port = malloc(sizeof(*port));

	if (port == NULL) {
		perror(device);
		return NULL;
	}
	explicit_bzero(port, sizeof(*port));
	port->fd = port->burst_fd = -1;
	port->ring = MAP_FAILED;
	for (unsigned int i = 0; i < SEND_BURST_MAX; i++)
		port->messages[i].msg_hdr = (struct msghdr){ .msg_iov = &port->pieces[i], .msg_iovlen = 1 };
	for (port->slot_bytes = SLOT_BYTES_MIN; port->slot_bytes < SLOT_HEADER_BYTES + options->frame_bytes;)
		port->slot_bytes *= 2;

	const char *failed_step = attach(port, options, mac);

	if (failed_step == NULL)
		return port;
	fprintf(stderr, "%s: cannot %s: %s\n", device, failed_step, strerror(errno));
	port_close(port);
	return NULL;
}

static bool
port_lend(struct port *port, uint8_t **buffers, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		buffers[i] = port->outgoing[i] + VLAN_TAG_BYTES;
	return true;
}

static unsigned int
port_send(struct port *port, uint16_t vlan, const uint32_t *lengths, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		uint8_t *frame = port->outgoing[i] + VLAN_TAG_BYTES;

		port->pieces[i] = vlan == 0 ? (struct iovec){ frame, lengths[i] } :
			(struct iovec){ push_vlan_tag(frame, vlan), lengths[i] + VLAN_TAG_BYTES };
	}
	if (count == 1)
		return send(port->fd, port->pieces[0].iov_base, port->pieces[0].iov_len, 0) > 0;

	enum burst_fate fate = port->burst_fd < 0 ? BURST_UNSENT : veth_send_burst(&port->burst_fd, port->pieces, count);

	if (fate == BURST_DAMAGED)
		__atomic_fetch_add(&port->damaged, count, __ATOMIC_RELAXED);
	if (fate != BURST_UNSENT)
		return count;

	int sent = sendmmsg(port->fd, port->messages, count, 0);

	return sent > 0 ? (unsigned int)sent : 0;
}

static struct tpacket2_hdr *
slot_at(const struct port *port, unsigned int offset)
{
	return (struct tpacket2_hdr *)(port->ring + (port->head + offset) % RING_SLOTS * port->slot_bytes);
}

/* The kernel has taken the tag off by now. */
static uint16_t
vlan_of(const struct tpacket2_hdr *slot)
{
	return slot->tp_status & TP_STATUS_VLAN_VALID ? slot->tp_vlan_tci & VLAN_ID_MASK : 0;
}

static unsigned int
port_receive(struct port *port, struct received_frame frames[RECEIVE_BURST])
{
	for (unsigned int i = 0; i < port->lent; i++)
		__atomic_store_n(&slot_at(port, i)->tp_status, TP_STATUS_KERNEL, __ATOMIC_RELEASE);
	port->head = (port->head + port->lent) % RING_SLOTS;

	for (port->lent = 0; port->lent < RECEIVE_BURST; port->lent++) {
		const struct tpacket2_hdr *slot = slot_at(port, port->lent);

		if (!(__atomic_load_n(&slot->tp_status, __ATOMIC_ACQUIRE) & TP_STATUS_USER))
			break;
		/* The ring is larger than the caches, and the kernel writes here soon. */
		__builtin_prefetch(slot_at(port, port->lent + SEND_BURST_MAX), 1);
		__builtin_prefetch((const uint8_t *)slot_at(port, port->lent + SEND_BURST_MAX) + 64, 1);
		frames[port->lent] = (struct received_frame){
			.data = (const uint8_t *)slot + slot->tp_mac,
			.length = slot->tp_snaplen,
			.vlan = vlan_of(slot),
			.arrived_ns = slot->tp_sec * INT64_C(1000000000) + slot->tp_nsec,
		};
	}
	return port->lent;
}

static bool
port_take_drops(struct port *port, uint64_t *drops)
{
	struct tpacket_stats stats;
	socklen_t size = sizeof(stats);

	if (getsockopt(port->fd, SOL_PACKET, PACKET_STATISTICS, &stats, &size) != 0) {
		perror("cannot read the packet socket's drops");
		return false;
	}
	*drops = stats.tp_drops + __atomic_exchange_n(&port->damaged, 0, __ATOMIC_RELAXED);

	uint64_t by_card = card_drops(port->fd, port->device);

	/* A card that was reset counts from 0. */
	*drops += by_card > port->card_drops ? by_card - port->card_drops : 0;
	port->card_drops = by_card;
	return true;
}

const struct backend af_packet_backend = {
	.name = "af_packet",
	.clock = "kernel software timestamps (CLOCK_REALTIME)",
	/* In a burst, each frame waits for the kernel's work on those before it. */
	.bursts_from_pps = 100000,
	.now_ns = realtime_ns,
	.open = port_open,
	.lend = port_lend,
	.send = port_send,
	.receive = port_receive,
	.take_drops = port_take_drops,
	.close = port_close,
};
