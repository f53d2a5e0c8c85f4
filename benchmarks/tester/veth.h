/* What the AF_PACKET back end can spare the kernel on a veth, where no NIC, queue or filter is in the way. */
#ifndef VETH_H
#define VETH_H

#include <stdbool.h>
#include <sys/uio.h>

enum burst_fate {
	BURST_SENT,
	BURST_UNSENT, /* send its frames one by one */
	BURST_DAMAGED, /* the kernel dropped some, and does not say which */
};

bool veth_is_behind(int fd, const char *device);
/* A socket for veth_send_burst(), or -1 where the device would pass a burst on in one piece. */
int veth_open_for_bursts(const char *device);
/* Hands frames of one size and flow over as one datagram, which the kernel cuts into those frames again. */
enum burst_fate veth_send_burst(int *fd, const struct iovec *frames, unsigned int count);

#endif
