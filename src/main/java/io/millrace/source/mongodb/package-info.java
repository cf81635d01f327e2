/**
 * MongoDB as a source. {@link io.millrace.source.mongodb.MongoChangeLog} follows a database's change stream, and
 * {@link io.millrace.source.mongodb.CollectionCopy} copies a collection at one cluster time. Both read raw BSON.
 */
@NullMarked
package io.millrace.source.mongodb;

import org.jspecify.annotations.NullMarked;
