# Uses every field of a document. every-field.json is the text from which its stored digest is made.
formatVersion: 1.0
run: no
name: shop
description: "é \"quoted\""
variables: {z: "", a: 007}
source:
  settings: {maxSnapshotConcurrency: "2"}
  slotName: mine
  publicationName: ours
  type: PostgreSQL-CDC
  name: db
  host: {env: HOST}
  port: "5432"
  additionalHosts: [{host: b, port: 5433}, {host: c}]
  databaseName: shop
  username: ""
  password: {file: /run/secrets/db}
  connectionName: main
  enableTls: on
  trustServerCertificate: false
  certificatePath: ca.pem
  certificate: {encrypted: abc}
  certificatePassword: 0123
  keyStorePath: key.p12
  keyStore: ""
  keyStorePassword: x
targets:
  - {connectionString: "redis://cache", port: six, settings: {ttlSeconds: 60.0, nullValue: omit}}
  - {type: REDIS_STREAMS, host: cache, settings: {trimStrategy: MaxLen, includeBeforeImage: yes, streamKeyPrefix: ""}}
  - {}
entities:
  - settings: {ttlSeconds: 0}
    allowedOperations: [delete, INSERT]
    embed:
      as: lines
      table: lines
      on: {id: order_id}
      columns: [b, a]
      rename: {b: c}
      orderBy: a desc
      embed: [{as: product, table: products, exclude: cost}]
    outputs:
      - {type: ZSET, key: "k:{id}", score: 1, ttlSeconds: "", value: "", mode: append, unique: false, repeatAfterMs: 0}
      - {type: hash, key: h, field: f, keyCodec: byte, fieldCodec: json, valueCodec: java-object, push: left, maxLength: 5}
    computed: {z: "1", a: "2"}
    where: row.id > 1
    rename: {z: y, a: b}
    exclude: card
    keyMapping: {keys: id, separator: "", suffix: s, prefix: p}
    collection: c
    scope: ""
    target: redis
    withSnapshot: true
    run: false
    snapshotOnly: true
    followNewTables: true
    entityId: own
    name: orders
    table: public.orders
  - {table: b, routes: [{target: [a, b], columns: id, keyMapping: {}}, {}], where: null, scope: ~, settings: {}}
groups: {name: core, description: d, color: red, entities: [orders]}
chains: [{entity: b, after: orders}]
schedules:
  - {name: n, cron: "0 3 * * *", timeZone: UTC, action: verify, group: core, entities: b, repair: yes, paused: no}
