/** The seam between the shared code and each of the two databases. */
@NullMarked
package io.millrace.source.mysql.flavor;

import org.jspecify.annotations.NullMarked;
