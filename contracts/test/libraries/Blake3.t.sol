// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {Blake3} from "../../src/Blake3.sol";
import {Exposed} from "../support/Exposed.sol";
import {Plain} from "../support/Plain.sol";
import {vm} from "../support/Vm.sol";

contract Blake3Test {
    Exposed private lib = new Exposed();

    /// @dev The inputs are bytes 0, 1, 2 and so on, as in BLAKE3's own test vectors.
    function test_knownAnswers() external view {
        vm.assertEq(lib.blake3(_counting(0)), 0xaf1349b9f5f9a1a6a0404dea36dcc9499bcb25c9adc112b7cc9a93cae41f3262);
        vm.assertEq(lib.blake3(_counting(1)), 0x2d3adedff11b61f14c886e35afa036736dcd87a74d27b5c1510225d0f592e213);
        vm.assertEq(lib.blake3(_counting(63)), 0xe9bc37a594daad83be9470df7f7b3798297c3d834ce80ba85d6e207627b7db7b);
        vm.assertEq(lib.blake3(_counting(64)), 0x4eed7141ea4a5cd4b788606bd23f46e212af9cacebacdc7d1f4c6dc7f2511b98);
    }

    function test_everyLengthMatchesThePlainTwin() external view {
        for (uint256 length = 0; length <= 64; ++length) {
            vm.assertEq(lib.blake3(_counting(length)), Plain.blake3(_counting(length)));
        }
    }

    function testFuzz_bytesPastTheEndAreIgnored(bytes32 first, bytes32 second, uint8 length) external pure {
        bytes memory input = bytes.concat(first, second);
        length %= 65;
        assembly ("memory-safe") {
            mstore(input, length)
        }
        vm.assertEq(Blake3.hash(input), Plain.blake3(input));
    }

    function test_carriesStayInTheirLanes() external view {
        bytes memory ones = abi.encode(type(uint256).max, type(uint256).max);
        vm.assertEq(lib.blake3(ones), Plain.blake3(ones));
    }

    function test_aSecondBlockIsRefused() external {
        vm.expectRevert(abi.encodeWithSelector(Blake3.InputTooLong.selector, 65));
        lib.blake3(_counting(65));
    }

    function _counting(uint256 length) private pure returns (bytes memory input) {
        input = new bytes(length);
        for (uint8 i = 0; i < length; ++i) {
            input[i] = bytes1(i);
        }
    }
}
