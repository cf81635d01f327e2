/** What users can ask of Millrace, whichever edge they come through. Bad input is refused here, and changes nothing. */
@NullMarked
package io.millrace.service;

import org.jspecify.annotations.NullMarked;
