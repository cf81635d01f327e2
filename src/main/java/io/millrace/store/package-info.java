/** The data folder and the SQL store in it: pipelines, notifications and the key that encrypts their secrets. */
@NullMarked
package io.millrace.store;

import org.jspecify.annotations.NullMarked;
