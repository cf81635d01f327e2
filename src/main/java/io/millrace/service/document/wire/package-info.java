/** The parts of an entity's short form that requests and documents share. */
@NullMarked
package io.millrace.service.document.wire;

import org.jspecify.annotations.NullMarked;
