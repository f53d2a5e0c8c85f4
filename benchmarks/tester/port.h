/* The interface between the measuring core and an I/O back end. */
#ifndef PORT_H
#define PORT_H

#include <stdbool.h>
#include <stdint.h>

#include "wire.h"

#define SEND_BURST_MAX 64
#define RECEIVE_BURST 64

struct port;

struct port_options {
	const char *device;
	bool tagged; /* it must receive the frames of any VLAN */
	bool multicast; /* and those for any group */
	unsigned int frame_bytes; /* the most that it must send and receive, without a tag */
};

struct received_frame {
	const uint8_t *data; /* valid until the next receive() on the same port */
	uint32_t length;
	uint16_t vlan; /* whose tag was taken off, or 0 */
	int64_t arrived_ns; /* on the back end's clock */
};

/* Those that can fail print the cause, and return false or NULL. */
struct backend {
	const char *name;
	const char *clock;
	double bursts_from_pps; /* at this rate or more, frames that are due together share a send time */
	bool polled; /* frames are stamped only as we read them, so we may only nap */

	/* The clock of arrived_ns. Send stamps come from here, so clocks never mix. */
	int64_t (*now_ns)(void);
	bool (*start)(int argc, char **argv); /* may be NULL */
	struct port *(*open)(const struct port_options *options, uint8_t mac[MAC_BYTES]);
	/*
	 * Gives room for a burst, or none. send() must follow, and returns how many of the first ones left.
	 * It tags them unless the VLAN is 0.
	 */
	bool (*lend)(struct port *port, uint8_t **buffers, unsigned int count);
	unsigned int (*send)(struct port *port, uint16_t vlan, const uint32_t *lengths, unsigned int count);
	/* Like send(), it never blocks. */
	unsigned int (*receive)(struct port *port, struct received_frame frames[RECEIVE_BURST]);
	/* Frames that reached the port since the last call, but found no room. Another thread may ask. */
	bool (*take_drops)(struct port *port, uint64_t *drops);
	void (*close)(struct port *port);
};

extern const struct backend af_packet_backend;
extern const struct backend dpdk_backend;

#endif
