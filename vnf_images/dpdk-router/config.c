/* The configuration file, one statement a line. docs/programs.md explains them. */
#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>

#include "flows.h"

#define WORDS_MAX 4
#define DEFAULT_FLOWS 65536
#define DEFAULT_IDLE_S 120 /* RFC 4787, REQ-5 */
#define LONGEST_IDLE_S 86400
#define SLOWEST_BPS 1000000
#define FASTEST_BPS 10000000000
#define LONGEST_QUEUE 4096

struct prefix {
	enum family family;
	struct in6_addr address; /* an IPv4 one lies in the first word */
	uint8_t length;
};

static uint32_t
mask_of(uint8_t length)
{
	return length ? UINT32_MAX << (32 - length) : 0;
}

static uint32_t
ipv4_in(const struct in6_addr *address)
{
	return ntohl(address->s6_addr32[0]);
}

static bool
parse_number(const char *text, uint64_t least, uint64_t most, uint64_t *number)
{
	char *end;

	*number = strtoull(text, &end, 10);
	return isdigit((unsigned char)*text) && *end == '\0' && *number >= least && *number <= most;
}

static bool
parse_address(const char *text, enum family family, struct in6_addr *address)
{
	*address = in6addr_any;
	return inet_pton(family == IPV4 ? AF_INET : AF_INET6, text, address) == 1;
}

static bool
parse_prefix(char *text, struct prefix *prefix)
{
	uint64_t length;

	prefix->family = strchr(text, ':') != NULL ? IPV6 : IPV4;
	if (!parse_address(strsep(&text, "/"), prefix->family, &prefix->address) || text == NULL ||
	    !parse_number(text, 0, prefix->family == IPV4 ? 32 : 128, &length))
		return false;
	prefix->length = length;
	return true;
}

static const char *
check_network(const struct prefix *prefix)
{
	const struct in6_addr network = network6_of(prefix->address, prefix->length);

	return IN6_ARE_ADDR_EQUAL(&network, &prefix->address) ? NULL : "the network has bits set beyond its length";
}

static const char *
add_address6(struct router *router, uint16_t id, char *text)
{
	struct prefix own;

	if (!parse_prefix(text, &own) || own.family != IPV6 || own.length == 0)
		return "expected an IPv6 address such as 2001:2::2/64";

	const struct in6_addr network = network6_of(own.address, own.length);

	router->ports[id].address6 = own.address;
	router->ports[id].length6 = own.length;
	return route6_add(router, &network, own.length, (struct station){ .port = id });
}

static const char *
add_port(struct router *router, char **words)
{
	struct prefix own;

	if (!parse_prefix(words[1], &own) || own.family != IPV4)
		return "expected an address such as 198.18.0.2/24";
	if (router->port_count == PORTS_MAX)
		return "too many ports";

	const uint16_t id = router->port_count++;
	const uint32_t address = ipv4_in(&own.address), mask = mask_of(own.length);

	router->ports[id].address = address;
	router->ports[id].mask = mask;
	router->special_endings[address % ENDINGS] = true;
	router->special_endings[(address | ~mask) % ENDINGS] = true;
	return route_add(router, address & mask, own.length, (struct next_hop){ .port = id }) ?:
		       words[2] != NULL ? add_address6(router, id, words[2]) : NULL;
}

static const char *
add_route(struct router *router, char **words)
{
	struct prefix to;
	struct in6_addr via;

	if (!parse_prefix(words[1], &to) || strcmp(words[2], "via") != 0 || !parse_address(words[3], to.family, &via))
		return "expected a route such as 198.18.2.0/24 via 198.18.1.2";
	if (check_network(&to) != NULL)
		return check_network(&to);
	for (uint16_t id = 0; id < router->port_count; id++) {
		if (to.family == IPV4 && is_on_link(&router->ports[id], ipv4_in(&via)))
			return route_add(router, ipv4_in(&to.address), to.length, (struct next_hop){ ipv4_in(&via), id });
		if (to.family == IPV6 && is_on_link6(&router->ports[id], &via))
			return route6_add(router, &to.address, to.length, (struct station){ via, id });
	}
	return "the gateway is on no port's network";
}

static const char *
add_function(struct router *router, char **words)
{
	if (strcmp(words[0], "nat") == 0)
		router->is_nat = true;
	else
		router->is_firewall = true;
	return NULL;
}

static const char *
add_rule(struct router *router, char **words)
{
	const uint8_t protocol = strcmp(words[1], "tcp") == 0 ? IPPROTO_TCP : strcmp(words[1], "udp") == 0 ? IPPROTO_UDP : 0;
	const char *first_text = strsep(&words[3], "-");
	struct prefix to;
	uint64_t first, last;

	if (!router->is_firewall)
		return "a rule needs the line \"firewall\" before it";
	if (protocol == 0 || !parse_prefix(words[2], &to) || !parse_number(first_text, 0, UINT16_MAX, &first) ||
	    !parse_number(words[3] ?: first_text, first, UINT16_MAX, &last))
		return "expected a rule such as deny udp 198.19.0.0/24 135-139";
	return check_network(&to) ?:
		       rule_add(router, &(struct rule){ to.family, protocol, to.length, to.address, first, last });
}

static const char *
set_flows(struct router *router, char **words)
{
	uint64_t count, seconds;

	if (!parse_number(words[1], 1, FLOWS_MAX, &count) || !parse_number(words[2], 1, LONGEST_IDLE_S, &seconds))
		return "expected 1 to 1048576 flows, and 1 to 86400 seconds";
	router->flows_max = count;
	router->flow_idle_s = seconds;
	return NULL;
}

static const char *
add_shaper(struct router *router, char **words)
{
	const uint16_t port = strcmp(words[1], "lan") == 0 ? LAN : strcmp(words[1], "wan") == 0 ? WAN : PORTS_MAX;
	uint64_t rate_bps, frames;

	if (port >= router->port_count)
		return "expected lan or wan, after the line of that port";
	if (!parse_number(words[2], SLOWEST_BPS, FASTEST_BPS, &rate_bps))
		return "expected a rate of 1000000 to 10000000000 bits a second";
	if (!parse_number(words[3], 2, LONGEST_QUEUE, &frames) || !rte_is_power_of_2(frames))
		return "expected a queue of 2 to 4096 frames, and a power of two";
	return shaper_add(router, port, rate_bps, frames);
}

static const struct statement {
	const char *name;
	unsigned int least_words, most_words;
	const char *(*apply)(struct router *router, char **words);
	const char *usage;
} statements[] = {
	{ "port", 2, 3, add_port, "expected \"port ADDRESS/LENGTH [IPV6_ADDRESS/LENGTH]\"" },
	{ "route", 4, 4, add_route, "expected \"route NETWORK/LENGTH via GATEWAY\"" },
	{ "firewall", 1, 1, add_function, "expected \"firewall\" alone" },
	{ "deny", 4, 4, add_rule, "expected \"deny tcp|udp NETWORK/LENGTH PORT[-PORT]\"" },
	{ "nat", 1, 1, add_function, "expected \"nat\" alone" },
	{ "flows", 3, 3, set_flows, "expected \"flows COUNT IDLE_SECONDS\"" },
	{ "shape", 4, 4, add_shaper, "expected \"shape lan|wan BITS_PER_SECOND QUEUE_FRAMES\"" },
};

static const char *
parse_line(struct router *router, char *line)
{
	char *words[WORDS_MAX + 1] = { NULL }, *rest;
	unsigned int count = 0;

	line[strcspn(line, "#")] = '\0';
	while (count <= WORDS_MAX && (words[count] = strtok_r(count ? NULL : line, " \t\r\n", &rest)))
		count++;
	if (count == 0)
		return NULL;
	for (const struct statement *it = statements; it < statements + RTE_DIM(statements); it++)
		if (strcmp(words[0], it->name) == 0)
			return count < it->least_words || count > it->most_words ? it->usage : it->apply(router, words);
	return "expected port, route, firewall, deny, nat, flows or shape";
}

static const char *
finish(struct router *router)
{
	if (router->port_count == 0)
		return "no port is configured";
	if (!router->is_firewall && !router->is_nat)
		return NULL;
	if (router->port_count != 2)
		return "a firewall or a NAT needs two ports: the LAN's, and then the WAN's";
	if (router->is_nat && router->lpm6 != NULL)
		return "a NAT carries no IPv6. Remove the ports' IPv6 addresses";
	return flows_init(router) ?: router->rules != NULL ? rules_build(router) : NULL;
}

bool
config_load(struct router *router, const char *path)
{
	FILE *file = fopen(path, "r");
	const char *problem = NULL;
	unsigned int number = 0;
	char *line = NULL;
	size_t size = 0;

	if (file == NULL) {
		perror(path);
		return false;
	}
	router->flows_max = DEFAULT_FLOWS;
	router->flow_idle_s = DEFAULT_IDLE_S;
	while (problem == NULL && getline(&line, &size, file) >= 0) {
		number++;
		problem = parse_line(router, line);
	}
	if (problem == NULL && ferror(file))
		problem = "cannot read the file";
	if (problem == NULL)
		problem = finish(router);
	if (problem != NULL)
		fprintf(stderr, "%s:%u: %s\n", path, number, problem);
	free(line);
	fclose(file);
	return problem == NULL;
}
