/* The interface between the measuring core and an I/O back end. */
#ifndef PORT_H
#define PORT_H

#include <stdbool.h>
#include <stdint.h>

#include "wire.h"

struct port;

struct received_frame {
	const uint8_t *data; /* valid until the next receive() on the same port */
	uint32_t length;
	int64_t arrived_ns; /* on the back end's clock */
};

struct backend {
	const char *name;
	const char *clock;

	/* The clock of arrived_ns. Send stamps come from here, so clocks never mix. */
	int64_t (*now_ns)(void);
	/*
	 * Prints the cause and returns NULL on failure. Unless vlan is 0, the port tags what it
	 * sends and untags what it receives. A frame of another VLAN arrives with a length of 0.
	 */
	struct port *(*open)(const char *device, uint16_t vlan, uint8_t mac[MAC_BYTES]);
	/* Neither send() nor receive() blocks. */
	bool (*send)(struct port *port, const uint8_t *data, uint32_t length);
	unsigned int (*receive)(struct port *port, struct received_frame *frames, unsigned int room);
	/* Frames that reached the port since the last call, but found no room. */
	bool (*take_drops)(struct port *port, uint64_t *drops);
	void (*close)(struct port *port);
};

extern const struct backend af_packet_backend;

#endif
