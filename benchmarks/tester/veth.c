#include "veth.h"

#include <errno.h>
#include <linux/ethtool.h>
#include <linux/if_packet.h>
#include <linux/virtio_net.h>
#include <net/if.h>
#include <sys/socket.h>
#include <unistd.h>

#include "card.h"
#include "frame.h"

#define GSO_UDP_L4 5 /* Linux takes it from 6.2 on, and older headers lack the name */
#define UDP_CHECKSUM_OFFSET 6
#define HEADERS_BYTES (UDP_OFFSET + UDP_HEADER_BYTES)

bool
veth_is_behind(int fd, const char *device)
{
	struct ethtool_drvinfo about = { .cmd = ETHTOOL_GDRVINFO };

	return card_ask_ethtool(fd, device, &about) && strcmp(about.driver, "veth") == 0;
}

int
veth_open_for_bursts(const char *device)
{
	const struct sockaddr_ll address = { .sll_family = AF_PACKET, .sll_ifindex = (int)if_nametoindex(device) };
	/* A device that computes no checksums is given no datagram to cut either. */
	struct ethtool_value checksums = { .cmd = ETHTOOL_GTXCSUM };
	int on = 1, fd = socket(AF_PACKET, SOCK_RAW | SOCK_NONBLOCK, 0);

	if (fd < 0)
		return -1;
	if (card_ask_ethtool(fd, device, &checksums) && !checksums.data &&
	    setsockopt(fd, SOL_PACKET, PACKET_VNET_HDR, &on, sizeof(on)) == 0 &&
	    bind(fd, (const struct sockaddr *)&address, sizeof(address)) == 0)
		return fd;
	close(fd);
	return -1;
}

enum burst_fate
veth_send_burst(int *fd, const struct iovec *frames, unsigned int count)
{
	static struct {
		struct virtio_net_hdr how;
		uint8_t frame[UINT16_MAX];
	} whole;
	const size_t payload_bytes = frames[0].iov_len - HEADERS_BYTES, length = HEADERS_BYTES + count * payload_bytes;

	if (length > sizeof(whole.frame) || load_be16((uint8_t *)frames[0].iov_base + ETH_TYPE_OFFSET) != ETH_TYPE_IPV4)
		return BURST_UNSENT;
	memcpy(whole.frame, frames[0].iov_base, HEADERS_BYTES);
	for (unsigned int i = 0; i < count; i++) {
		const uint8_t *frame = frames[i].iov_base;

		if (frames[i].iov_len != frames[0].iov_len ||
		    memcmp(frame, whole.frame, UDP_OFFSET + UDP_CHECKSUM_OFFSET) != 0)
			return BURST_UNSENT;
		memcpy(whole.frame + HEADERS_BYTES + i * payload_bytes, frame + HEADERS_BYTES, payload_bytes);
	}
	frame_leave_to_offload(whole.frame, (uint32_t)length);
	whole.how = (struct virtio_net_hdr){
		.flags = VIRTIO_NET_HDR_F_NEEDS_CSUM,
		.gso_type = GSO_UDP_L4,
		.hdr_len = HEADERS_BYTES,
		.gso_size = (uint16_t)payload_bytes,
		.csum_start = UDP_OFFSET,
		.csum_offset = UDP_CHECKSUM_OFFSET,
	};
	if (send(*fd, &whole, sizeof(whole.how) + length, 0) > 0)
		return BURST_SENT;
	if (errno == ENOBUFS)
		return BURST_DAMAGED;
	if (errno == EINVAL) {
		close(*fd);
		*fd = -1;
	}
	return BURST_UNSENT;
}
