/* The command line. */
#ifndef CONFIG_H
#define CONFIG_H

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

#include "frame.h"
#include "port.h"

#define PORTS_MAX 8
#define STREAMS_MAX 16
#define TENANTS_MAX (SIGNATURE_TAGS / 2)
#define SIZES_MAX 4096

struct port_config {
	const char *device;
	uint32_t address;
	uint32_t gateway;
	bool has_ipv6;
	uint8_t address6[IP6_BYTES];
	uint8_t gateway6[IP6_BYTES];
	bool gateway_known; /* by its MAC address, so it need not answer ARP */
	uint8_t gateway_mac[MAC_BYTES];
	bool has_mac; /* in place of the device's */
	uint8_t mac[MAC_BYTES];
	unsigned int vlan; /* the first tenant's; 0 for untagged frames */
};

struct stream_config {
	unsigned int from;
	unsigned int to;
	bool is_copy; /* it sends nothing, and counts an earlier stream's frames at one more port */
	uint32_t copies; /* a bit for each stream that is a copy of this one */
	uint8_t counted_by[PORTS_MAX]; /* at each port: this stream, a copy, or STREAMS_MAX */
	bool ipv6;
	bool fragments;
	bool poisson;
	bool answers; /* its flows are first opened from the other end */
	double pps;
	uint8_t dscp;
	uint16_t udp_port;
	unsigned int flows;
	bool spreads; /* or else all flows go to the far port's address */
	struct station spread; /* the first flow's destination */
	unsigned int size_count;
	unsigned int sizes[SIZES_MAX]; /* sent in turn */
	unsigned int offset_count; /* 0 for even spacing */
	int64_t offsets_ns[SIZES_MAX];
};

struct config {
	const struct backend *backend;
	int backend_argc; /* what follows "--", after the program's name */
	char **backend_argv;
	unsigned int largest_size;
	unsigned int tenants; /* each has every port and every stream */
	unsigned int port_count;
	struct port_config ports[PORTS_MAX];
	unsigned int stream_count;
	struct stream_config streams[STREAMS_MAX];
	int64_t resolve_ns;
	int64_t warmup_ns;
	int64_t duration_ns;
	int64_t drain_ns;
	int64_t interval_ns; /* 0 for one interval */
	cpu_set_t writer_cpus;
	bool spin;
	const char *output;
	const char *alarm;
};

/* Fills a zeroed config. Prints the cause and returns false on bad input. Keeps pointers into argv. */
bool config_parse(struct config *config, int argc, char **argv);

#endif
