#include "config.h"

#include <arpa/inet.h>
#include <getopt.h>
#include <math.h>
#include <netinet/ether.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fragments.h"
#include "nd.h"

#define FIRST_UDP_PORT 49184 /* RFC 2544, appendix C */
#define SECONDS_MAX (31 * 86400.0)

static const char usage[] =
	"usage: vcpe-tester --port PORT... --stream STREAM... --duration SECONDS [OPTION...] [-- EAL_OPTION...]\n"
	"  --port device=NAME,address=IPV4,gateway=IPV4[,vlan=ID][,mac=MAC][,gateway-mac=MAC]\n"
	"                      [,address6=IPV6,gateway6=IPV6]\n"
	"  --stream from=PORT,to=PORT,pps=RATE,sizes=BYTES[:BYTES...][,KEY=VALUE...]\n"
	"                      ports count from 0; sizes include the FCS\n"
	"      dscp=N\n"
	"      ipv6            between the ports' IPv6 addresses\n"
	"      flows=N         source ports, used in turn\n"
	"      port=N          the destination port, and the first source port\n"
	"      answers         first open each flow from the other end, and send to where that came from\n"
	"      spread=ADDRESS  each flow has its own destination, or for IPv6 its own /64, counting up from this\n"
	"      at=NS[:NS...]   when each size is due, in a cycle that lasts sizes / pps\n"
	"      poisson         random gaps with that mean, in place of even ones\n"
	"      fragments       send what exceeds an MTU of 1500 as IP fragments\n"
	"  --stream copy=STREAM,to=PORT\n"
	"                      also count an earlier stream at this port; spread= gives that one its group\n"
	"  --tenants N         so many of every port and stream, on VLANs that count up from each port's (1)\n"
	"  --backend NAME      af_packet, or dpdk with its EAL's options (af_packet)\n"
	"  --duration SECONDS  the measured window\n"
	"  --warmup SECONDS    send for this long first, unmeasured (0)\n"
	"  --drain SECONDS     longest wait for missing frames (2)\n"
	"  --resolve SECONDS   longest wait for the gateways to answer (3)\n"
	"  --spin              spin between frames; for a core of the tester's own\n"
	"  --interval SECONDS  write a result this often, and not only at the end\n"
	"  --writer-cpu CPU    where those are written; may be repeated\n"
	"  --alarm FIFO        write \"silent\" here while a stream has been so for 2 s, and \"ended\" after the\n"
	"                      result; SIGUSR1 ends the window\n"
	"  --output FILE       write the results here, a line of JSON each (standard output)\n";

static bool
refuse(const char *what, const char *text, const char *expected)
{
	fprintf(stderr, "vcpe-tester: %s \"%s\": expected %s\n", what, text ? text : "", expected);
	return false;
}

static bool
parse_number(const char *what, const char *text, double low, double high, double *value)
{
	char *end = NULL, expected[64];

	if (text != NULL)
		*value = strtod(text, &end);
	if (text != NULL && end != text && *end == '\0' && *value >= low && *value <= high)
		return true;
	snprintf(expected, sizeof(expected), "a number from %g to %g", low, high);
	return refuse(what, text, expected);
}

static bool
parse_integer(const char *what, const char *text, unsigned int low, unsigned int high,
	      unsigned int *value)
{
	double number;

	if (!parse_number(what, text, low, high, &number))
		return false;
	*value = (unsigned int)number;
	return *value == number || refuse(what, text, "a whole number");
}

static bool
parse_seconds(const char *what, const char *text, int64_t *value_ns)
{
	double seconds;

	if (!parse_number(what, text, 0, SECONDS_MAX, &seconds))
		return false;
	*value_ns = llround(seconds * 1e9);
	return true;
}

static bool
parse_address(const char *what, const char *text, uint32_t *address)
{
	struct in_addr parsed;

	if (text == NULL || inet_pton(AF_INET, text, &parsed) != 1)
		return refuse(what, text, "an IPv4 address");
	*address = ntohl(parsed.s_addr);
	return true;
}

static bool
parse_address6(const char *what, const char *text, uint8_t address[IP6_BYTES])
{
	return (text != NULL && inet_pton(AF_INET6, text, address) == 1) || refuse(what, text, "an IPv6 address");
}

static bool
parse_mac(const char *what, const char *text, uint8_t mac[MAC_BYTES])
{
	return (text != NULL && ether_aton_r(text, (void *)mac) != NULL) || refuse(what, text, "a MAC address");
}

static bool
parse_sizes(char *text, struct stream_config *stream)
{
	for (char *size; (size = strsep(&text, ":")) != NULL;) {
		if (stream->size_count == SIZES_MAX)
			return refuse("sizes", size, "4096 sizes at most");
		if (!parse_integer("size", size, FRAME_SIZE_MIN, FRAME_SIZE_MAX,
				   &stream->sizes[stream->size_count++]))
			return false;
	}
	return true;
}

static bool
parse_offsets(char *text, struct stream_config *stream)
{
	double offset_ns = 0;

	for (char *offset; (offset = strsep(&text, ":")) != NULL;) {
		if (stream->offset_count == SIZES_MAX)
			return refuse("at", offset, "4096 times at most");
		if (!parse_number("at", offset, offset_ns, stream->offset_count ? SECONDS_MAX * 1e9 : 0, &offset_ns))
			return false;
		stream->offsets_ns[stream->offset_count++] = (int64_t)offset_ns;
	}
	return true;
}

static bool
parse_backend(const char *text, struct config *config)
{
	static const struct backend *const known[] = {
		&af_packet_backend,
#ifdef WITH_DPDK
		&dpdk_backend,
#endif
	};

	for (size_t i = 0; i < sizeof(known) / sizeof(known[0]); i++) {
		config->backend = known[i];
		if (strcmp(text, known[i]->name) == 0)
			return true;
	}
	return refuse("--backend", text, "af_packet, or dpdk in a build with -Ddpdk=true");
}

static bool
parse_writer_cpu(const char *text, struct config *config)
{
	unsigned int cpu;

	if (!parse_integer("--writer-cpu", text, 0, CPU_SETSIZE - 1, &cpu))
		return false;
	CPU_SET(cpu, &config->writer_cpus);
	return true;
}

static void
make_room(struct config *config, unsigned int size)
{
	if (size > config->largest_size)
		config->largest_size = size;
}

static bool
parse_port(char *text, struct config *config)
{
	enum { DEVICE, ADDRESS, GATEWAY, VLAN, MAC, GATEWAY_MAC, ADDRESS6, GATEWAY6 };
	static char *const keys[] = { "device", "address", "gateway", "vlan", "mac", "gateway-mac", "address6", "gateway6",
				      NULL };
	bool ok = true;

	if (config->port_count == PORTS_MAX)
		return refuse("--port", text, "8 ports at most");

	struct port_config *port = &config->ports[config->port_count++];

	for (char *value; ok && *text != '\0';) {
		switch (getsubopt(&text, keys, &value)) {
		case DEVICE:
			port->device = value;
			break;
		case ADDRESS:
			ok = parse_address("address", value, &port->address);
			break;
		case GATEWAY:
			ok = parse_address("gateway", value, &port->gateway);
			break;
		case VLAN:
			ok = parse_integer("vlan", value, 1, VLAN_ID_MASK - 1, &port->vlan);
			break;
		case MAC:
			ok = port->has_mac = parse_mac("mac", value, port->mac);
			break;
		case GATEWAY_MAC:
			ok = port->gateway_known = parse_mac("gateway-mac", value, port->gateway_mac);
			break;
		case ADDRESS6:
			ok = port->has_ipv6 = parse_address6("address6", value, port->address6);
			make_room(config, ND_FRAME_BYTES + FCS_BYTES);
			break;
		case GATEWAY6:
			ok = parse_address6("gateway6", value, port->gateway6);
			break;
		default:
			ok = refuse("--port", value, "one of the keys that --help lists");
		}
	}
	return ok && ((port->device && port->address && port->gateway) ||
		      refuse("--port", port->device, "all of device, address and gateway"));
}

static void
enrol(struct config *config, unsigned int index, unsigned int original)
{
	enum { LARGEST_FRAGMENT = ETH_HEADER_BYTES + FRAGMENT_MTU + FCS_BYTES };
	struct stream_config *stream = &config->streams[index], *sender = &config->streams[original];
	const unsigned int to = stream->to;

	if (stream->is_copy) {
		*stream = *sender;
		stream->is_copy = true;
		stream->to = to;
		sender->copies |= 1u << index;
	}
	memset(stream->counted_by, STREAMS_MAX, sizeof(stream->counted_by));
	if (to < PORTS_MAX)
		sender->counted_by[to] = (uint8_t)index;
	for (unsigned int i = 0; i < stream->size_count; i++)
		make_room(config, stream->fragments && stream->sizes[i] > LARGEST_FRAGMENT ? LARGEST_FRAGMENT : stream->sizes[i]);
}

static bool
parse_stream(char *text, struct config *config)
{
	enum { FROM, TO, PPS, SIZES, DSCP, FLOWS, SPREAD, AT, FRAGMENTS, COPY, POISSON, PORT, ANSWERS, IPV6 };
	static char *const keys[] = { "from", "to", "pps", "sizes", "dscp", "flows", "spread", "at", "fragments",
				      "copy", "poisson", "port", "answers", "ipv6", NULL };
	unsigned int dscp = 0, original = config->stream_count, port = FIRST_UDP_PORT + config->stream_count;
	const char *spread = NULL;
	bool ok = true;

	if (config->stream_count == STREAMS_MAX)
		return refuse("--stream", text, "16 streams at most");

	struct stream_config *stream = &config->streams[config->stream_count++];

	stream->from = stream->to = PORTS_MAX;
	stream->flows = 1;
	for (char *value; ok && *text != '\0';) {
		switch (getsubopt(&text, keys, &value)) {
		case FROM:
			ok = parse_integer("from", value, 0, PORTS_MAX - 1, &stream->from);
			break;
		case TO:
			ok = parse_integer("to", value, 0, PORTS_MAX - 1, &stream->to);
			break;
		case PPS:
			ok = parse_number("pps", value, 0.001, 1e9, &stream->pps);
			break;
		case SIZES:
			ok = parse_sizes(value, stream);
			break;
		case DSCP:
			ok = parse_integer("dscp", value, 0, 63, &dscp);
			break;
		case FLOWS:
			ok = parse_integer("flows", value, 1, FLOWS_MAX, &stream->flows);
			break;
		case SPREAD:
			stream->spreads = true;
			spread = value;
			break;
		case IPV6:
			stream->ipv6 = true;
			break;
		case AT:
			ok = parse_offsets(value, stream);
			break;
		case FRAGMENTS:
			stream->fragments = true;
			break;
		case POISSON:
			stream->poisson = true;
			break;
		case PORT:
			ok = parse_integer("port", value, 1, UINT16_MAX, &port);
			break;
		case ANSWERS:
			stream->answers = true;
			break;
		case COPY:
			ok = stream->is_copy = parse_integer("copy", value, 0, STREAMS_MAX, &original) &&
					       (original + 1 < config->stream_count || refuse("copy", value, "an earlier stream"));
			break;
		default:
			ok = refuse("--stream", value, "one of the keys that --help lists");
		}
	}
	stream->dscp = (uint8_t)dscp;
	stream->udp_port = (uint16_t)port;
	if (ok && stream->spreads)
		ok = stream->ipv6 ? parse_address6("spread", spread, stream->spread.address6) :
				    parse_address("spread", spread, &stream->spread.address);
	if (ok)
		enrol(config, config->stream_count - 1, original);
	return ok;
}

static bool
fits_ipv6(const struct config *config, const struct stream_config *stream)
{
	for (unsigned int i = 0; i < stream->size_count; i++)
		if (stream->sizes[i] < FRAME6_SIZE_MIN)
			return false;
	return config->ports[stream->from].has_ipv6 && config->ports[stream->to].has_ipv6 && !stream->fragments;
}

static bool
is_complete(const struct config *config)
{
	for (unsigned int i = 0; config->tenants > 1 && i < config->port_count; i++)
		if (config->ports[i].vlan == 0 || config->ports[i].vlan + config->tenants > VLAN_ID_MASK)
			return refuse("--port", config->ports[i].device, "a vlan, with room above it for every tenant's");
	for (unsigned int i = 0; i < config->stream_count; i++) {
		const struct stream_config *stream = &config->streams[i];

		if (stream->from >= config->port_count || stream->to >= config->port_count ||
		    stream->pps == 0 || stream->size_count == 0) {
			fprintf(stderr, "vcpe-tester: stream %u needs pps, sizes, and a from and a to "
				"that each name a --port\n", i);
			return false;
		}
		if (stream->flows > stream->udp_port) {
			fprintf(stderr, "vcpe-tester: stream %u has more flows than there are ports below its own\n", i);
			return false;
		}
		if (stream->answers && (stream->spreads || stream->fragments || stream->copies)) {
			fprintf(stderr, "vcpe-tester: stream %u answers, and so cannot have spread, fragments or a copy\n", i);
			return false;
		}
		if (stream->ipv6 && !fits_ipv6(config, stream)) {
			fprintf(stderr, "vcpe-tester: stream %u is IPv6, and so needs ports with an address6, sizes from %d on "
				"and no fragments\n", i, FRAME6_SIZE_MIN);
			return false;
		}
		if (stream->offset_count > 0 && stream->poisson) {
			fprintf(stderr, "vcpe-tester: stream %u cannot have both at and poisson\n", i);
			return false;
		}
		if (stream->offset_count > 0 &&
		    (stream->offset_count != stream->size_count ||
		     (double)stream->offsets_ns[stream->offset_count - 1] >= stream->size_count * 1e9 / stream->pps)) {
			fprintf(stderr, "vcpe-tester: stream %u needs one time within its cycle for each size\n", i);
			return false;
		}
	}
	if (config->stream_count > 0 && config->duration_ns > 0)
		return true;
	fputs(usage, stderr);
	return false;
}

static bool
parse_option(struct config *config, int option)
{
	switch (option) {
	case 'p':
		return parse_port(optarg, config);
	case 's':
		return parse_stream(optarg, config);
	case 't':
		return parse_integer("--tenants", optarg, 1, TENANTS_MAX, &config->tenants);
	case 'r':
		return parse_seconds("--resolve", optarg, &config->resolve_ns);
	case 'w':
		return parse_seconds("--warmup", optarg, &config->warmup_ns);
	case 'd':
		return parse_seconds("--duration", optarg, &config->duration_ns);
	case 'D':
		return parse_seconds("--drain", optarg, &config->drain_ns);
	case 'i':
		return parse_seconds("--interval", optarg, &config->interval_ns);
	case 'W':
		return parse_writer_cpu(optarg, config);
	case 'b':
		return parse_backend(optarg, config);
	case 'S':
		config->spin = true;
		return true;
	case 'o':
		config->output = optarg;
		return true;
	case 'a':
		config->alarm = optarg;
		return true;
	case 'h':
		exit(fputs(usage, stdout) == EOF ? EXIT_FAILURE : EXIT_SUCCESS);
	default:
		fputs(usage, stderr);
		return false;
	}
}

bool
config_parse(struct config *config, int argc, char **argv)
{
	static const struct option options[] = {
		{ "port", required_argument, NULL, 'p' },
		{ "stream", required_argument, NULL, 's' },
		{ "tenants", required_argument, NULL, 't' },
		{ "resolve", required_argument, NULL, 'r' },
		{ "warmup", required_argument, NULL, 'w' },
		{ "duration", required_argument, NULL, 'd' },
		{ "drain", required_argument, NULL, 'D' },
		{ "interval", required_argument, NULL, 'i' },
		{ "writer-cpu", required_argument, NULL, 'W' },
		{ "backend", required_argument, NULL, 'b' },
		{ "spin", no_argument, NULL, 'S' },
		{ "output", required_argument, NULL, 'o' },
		{ "alarm", required_argument, NULL, 'a' },
		{ "help", no_argument, NULL, 'h' },
		{ NULL, 0, NULL, 0 },
	};

	config->backend = &af_packet_backend;
	config->tenants = 1;
	config->resolve_ns = INT64_C(3000000000);
	config->drain_ns = INT64_C(2000000000);
	for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;)
		if (!parse_option(config, option))
			return false;
	if (optind < argc && config->backend->start == NULL)
		return refuse("argument", argv[optind], "an option");
	config->backend_argc = argc - optind + 1;
	config->backend_argv = argv + optind - 1;
	config->backend_argv[0] = argv[0];
	return is_complete(config);
}
