---
controller_packages:
  - glance-api
  - keystone
  - mariadb-server
  - neutron-api
  - neutron-rpc-server
  - nova-api
  - nova-conductor
  - nova-scheduler
  - placement-api
  - python3-pymysql
  - rabbitmq-server

__controller_address: "{{ __controller.node.controller.address }}"
__controller_stores: [mariadb, rabbitmq-server]
__controller_apis: [keystone, placement-api, glance-api, nova-api, neutron-api]
# These ask Placement for its version as they start.
__controller_workers: [neutron-rpc-server, nova-conductor, nova-scheduler]

__controller_services:
  name: controller
  units: "{{ __controller_stores + __controller_apis + __controller_workers }}"
  settings: "{{ __controller.node.controller }}"
  files:
    - path: /etc/mysql/mariadb.conf.d/90-vcpe.cnf
      content: "{{ lookup('ansible.builtin.template', 'mariadb.cnf.j2') }}"
    - path: /etc/rabbitmq/rabbitmq.conf
      content: "{{ lookup('ansible.builtin.template', 'rabbitmq.conf.j2') }}"
    - path: /etc/rabbitmq/definitions.json
      content: "{{ lookup('ansible.builtin.template', 'rabbitmq-definitions.json.j2') }}"
      owner: rabbitmq
    - path: /etc/keystone/keystone.conf
      content: "{{ lookup('ansible.builtin.template', 'keystone.conf.j2') }}"
      owner: keystone
    - path: /etc/glance/glance-api.conf
      content: "{{ lookup('ansible.builtin.template', 'glance-api.conf.j2') }}"
      owner: glance
    - path: /etc/placement/placement.conf
      content: "{{ lookup('ansible.builtin.template', 'placement.conf.j2') }}"
      owner: placement
    - path: /etc/nova/nova.conf
      content: "{{ lookup('ansible.builtin.template', 'nova.conf.j2') }}"
      owner: nova
    - path: /etc/neutron/neutron.conf
      content: "{{ lookup('ansible.builtin.template', 'neutron.conf.j2') }}"
      owner: neutron
    - path: /etc/neutron/plugins/ml2/ml2_conf.ini
      content: "{{ lookup('ansible.builtin.template', 'ml2_conf.ini.j2') }}"
    - path: /var/lib/vcpe/prepare-databases
      content: "{{ lookup('ansible.builtin.template', 'prepare-databases.sh.j2') }}"
      owner: root
    - path: /etc/rabbitmq/rabbitmq-env.conf
      content: "NODENAME=rabbit@localhost\n"
    - path: /etc/systemd/system/epmd.socket.d/vcpe.conf
      content: "[Socket]\nListenStream=\nListenStream=127.0.0.1:4369\n"
    - {path: /etc/vcpe/rabbitmq.key, content: "<secret:tls_key>", owner: rabbitmq}
    - {path: /etc/vcpe/keystone.key, content: "<secret:tls_key>", owner: keystone}
    - {path: /etc/vcpe/glance.key, content: "<secret:tls_key>", owner: glance}
    - {path: /etc/vcpe/placement.key, content: "<secret:tls_key>", owner: placement}
    - {path: /etc/vcpe/nova.key, content: "<secret:tls_key>", owner: nova}
    - {path: /etc/vcpe/neutron.key, content: "<secret:tls_key>", owner: neutron}
    # Debian's start scripts read these last. They would listen on every address, with up to 16 processes.
    - path: /etc/default/keystone
      content: "{{ __controller_uwsgi }}"
    - path: /etc/default/placement-api
      content: "{{ __controller_uwsgi }}"
    - path: /etc/default/nova-api
      content: "{{ __controller_uwsgi }}"
    - path: /etc/default/neutron-server
      content: "{{ __controller_uwsgi }}"
    # Debian starts Glance's own server, which has no TLS.
    - path: /etc/default/glance-api
      content: |
        DAEMON=/usr/bin/uwsgi_python3 NO_OPENSTACK_LOGFILE_DAEMON_ARG=yes
        UWSGI_PORT=9292 UWSGI_INI_PATH=/etc/glance/glance-api-uwsgi.ini
        {{ __controller_uwsgi }}

# uWSGI closes each connection after one request. Unless it says so, a client may send the next one into it.
__controller_uwsgi: |
  SOCKET={{ __controller_address }}:$UWSGI_PORT,/etc/vcpe/controller.crt,/etc/vcpe/$PROJECT_NAME.key
  DAEMON_ARGS="--https-socket $SOCKET --ini $UWSGI_INI_PATH --processes 1 --add-header Connection:close"
