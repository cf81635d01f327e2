/** The REST API, in the paths and shapes of Gluesync's Core Hub. Those shapes are translated here and go no further. */
@NullMarked
package io.millrace.api.corehub;

import org.jspecify.annotations.NullMarked;
